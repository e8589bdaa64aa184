stages:
  lines: {type: read, path: "${INPUT}"}
  out: {type: write, inputs: [lines], path: "-", format: text}
