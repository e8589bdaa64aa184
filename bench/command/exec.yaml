stages:
  lines: {type: read, path: input}
  run: {type: exec, inputs: [lines], command: ["${PROGRAM}", "{{message}}"]}
