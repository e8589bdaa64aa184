stages:
  lines: {type: read, path: input}
  parse: {type: parse, inputs: [lines], format: json}
  good: {type: filter, inputs: [parse], where: {field: status, lt: 400}}
  out: {type: write, inputs: [good], path: "-"}
