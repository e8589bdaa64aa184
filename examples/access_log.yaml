stages:
  log: {type: read, path: "${LOG:-examples/data/access.log}"}
  parse:
    type: parse
    inputs: [log]
    regex: '^(?<client>\S+) \S+ \S+ \[(?<time>[^\]]+)\] "(?<request>[^"]*)" (?<status>\d{3}) '
    types: {status: int}
  errors: {type: filter, inputs: [parse], where: {field: status, ge: 400}}
  print: {type: write, inputs: [errors], path: "-"}
  rejects: {type: write, inputs: [parse.failed], path: /dev/stderr}
