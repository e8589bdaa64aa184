stages:
  greetings: {type: generate, count: 2, message: hello}
  measure: {type: count_bytes, inputs: [greetings], into: size}
  print: {type: write, inputs: [measure], path: "-"}
