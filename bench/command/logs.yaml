stages:
  log: {type: read, path: "${INPUT:-input}"}
  parse:
    type: parse
    inputs: [log]
    regex: '^(?<client>\S+) \S+ (?<user>\S+) \[(?<time>[^\]]+)\] "(?<request>[^"]*)" (?<status>\d{3}) (?<bytes>\d+) "(?<referrer>[^"]*)" "(?<agent>[^"]*)"$'
    types: {status: int, bytes: int}
  split:
    type: route
    inputs: [parse]
    routes:
      errors: {field: status, ge: 400}
  errors: {type: write, inputs: [split.errors], path: errors.out}
  rest: {type: write, inputs: [split.other], path: rest.out}
