# Prints the lines that have been added to the logs since the last run.
stages:
  log: {type: read, path: "logs/**/access.log", checkpoint: access.checkpoint}
  print: {type: write, inputs: [log], path: "-"}
