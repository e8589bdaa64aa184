stages:
  lines: {type: generate, count: 1, message: cached /index.html -}
  parse:
    type: parse
    inputs: [lines]
    regex: |
      (?x) ^(?: sent   \s (?<bytes>\S+) \s (?<path>\S+)
              | cached \s (?<path>\S+)  \s (?<bytes>\S+) )
    types: {bytes: int}
  print: {type: write, inputs: [parse], path: "-"}
