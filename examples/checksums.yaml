stages:
  paths: {type: read, path: "-"}
  checksum:
    type: exec
    inputs: [paths]
    command: [sha256sum, --, "{{message}}"]
    timeout: 1m
    retry: {attempts: 2, backoff: 100ms}
    memory_limit: 256MiB
  save: {type: write, inputs: [checksum.failed], path: "${FAILED:-failed.ndjson}"}
