stages:
  orders: {type: read, path: orders.ndjson}
  parse: {type: parse, inputs: [orders], format: json}
  paid: {type: filter, inputs: [parse], where: {field: paid, eq: true}}
  save: {type: write, inputs: [paid], path: paid.ndjson, if_exists: replace}
