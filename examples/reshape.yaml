x-small-queue: &small-queue
  queue: {capacity: 100}

stages:
  numbers: {type: generate, count: 4, message: '{"user": {"name": "guest"}, "price": 19.90}'}
  parse: {type: parse, inputs: [numbers], format: json, <<: *small-queue}
  split:
    type: route
    inputs: [parse]
    routes:
      wanted:
        - {field: user.name, exists: true}
        - any: [{field: seq, in: [1, 2]}, {not: {field: seq, lt: 4}}]
  label:
    type: fields
    inputs: [split.wanted]
    set: {label: "{{user.name}} #{{seq}}"}
    rename: {price: total}
    keep: [total, label]
  print: {type: write, inputs: [label], path: "-"}
  rest: {type: discard, inputs: [split.other]}
