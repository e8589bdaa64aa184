stages:
  logs: {type: read, path: "logs/*.log", follow: true, checkpoint: checkpoint}
  out: {type: write, inputs: [logs], path: "-", format: text}
