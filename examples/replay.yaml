stages:
  saved: {type: read, path: "${FAILED:-failed.ndjson}"}
  failures: {type: parse, inputs: [saved], format: json}
  trim: {type: fields, inputs: [failures], keep: [event]}
  events: {type: parse, inputs: [trim], format: json, field: event}
  checksum: {type: exec, inputs: [events], command: [sha256sum, --, "{{message}}"]}
