// What parse, filter and fields make of options and records as people write them.

#include <format>

#include "seda/config/pipeline_file.hpp"
#include "support/files.hpp"
#include "support/pipelines.hpp"
#include "support/yaml.hpp"

namespace test {
namespace {

// The record that a line of JSON becomes in one stage, or the reason for its failure.
std::string after_stage(const std::string& json, const std::string& options) {
  const Conversion result = convert(json, {"type: parse, format: json", options});
  if (!result.failed.empty()) {
    return std::string{seda::Record::from_json(result.failed).at("reason").text()};
  }
  return result.out.substr(0, result.out.find('\n'));
}

bool passes(const std::string& json, const std::string& condition) {
  const std::string result = after_stage(json, "type: filter, where: " + condition);
  REQUIRE((result.empty() || result == json));
  return !result.empty();
}

// A pipeline from the file `in` to the file `out`, through a stage whose options are whole lines.
std::string around(const std::string& lines) {
  return std::format(R"(stages:
 in: {{type: read, path: in}}
 out: {{type: write, inputs: [stage], path: out}}
 stage:
  inputs: [in]
  {}
)",
                     lines);
}

std::string output_of(const std::string& input, const std::string& lines) {
  const Sandbox sandbox;
  sandbox.write("in", input);
  run(seda::config::PipelineFile::parse(around(lines), "p.yaml").build());
  return read_file("out");
}

std::string refusal_of(const std::string& yaml) {
  try {
    std::ignore = seda::config::PipelineFile::parse(yaml, "p.yaml");
    return "accepted";
  } catch (const seda::config::ConfigError& error) {
    return error.what();
  }
}

}  // namespace

TEST_CASE("types gives null for a dash or no text, and ignores padding") {
  const Conversion result = convert(
      "-||  \n 07 | -1.5| True\n--||\n",
      {R"(type: parse, regex: '^(?<n>.*)\|(?<x>.*)\|(?<ok>.*)', types: {n: int, x: float, ok: bool})"});
  CHECK(result.out == "{\"n\":null,\"x\":null,\"ok\":null}\n{\"n\":7,\"x\":-1.5,\"ok\":true}\n");
  CHECK_CONTAINS(result.failed, R"(the field 'n' is \"--\", not an int)");
  CHECK(convert(R"({"a":["-","2"],"b":"","c":"-"})",
                {"type: parse, format: json, types: {a.0: int, a.1: int, b: float}"})
            .out == "{\"a\":[null,2],\"b\":null,\"c\":\"-\"}\n");
}

TEST_CASE("groups may share a name, and none of their text is lost") {
  CHECK(
      convert("a1\nb2\n", {R"(type: parse, regex: 'a(?<n>\d)|b(?<n>\d)', types: {n: int})"}).out ==
      "{\"n\":1}\n{\"n\":2}\n");
  const Conversion result =
      convert("1,\n,2\n3,4\n", {R"(type: parse, regex: '(?<n>\d*),(?<n>\d*)')"});
  CHECK(result.out == "{\"n\":\"1\"}\n{\"n\":\"2\"}\n");
  CHECK_CONTAINS(result.failed, "two groups named 'n' matched");
}

TEST_CASE("the line feed that ends a YAML block is no part of a regex, an operand or a name") {
  for (const std::string header : {"|", ">", "|-", "&anchor | # why", "!!str >"}) {
    for (const std::string test : {"matches", "eq"}) {
      INFO(header, " ", test);
      CHECK(output_of("a b\nc\n", std::format("type: filter\n  where:\n   field: {0}\n    message\n"
                                              "   {1}: {0}\n    a b",
                                              header, test)) == "{\"message\":\"a b\"}\n");
    }
  }
  CHECK(output_of("a1", "type: parse\n  regex: |\r\n   a(?<n>.)\r\n\r") == "{\"n\":\"1\"}\n");
  CHECK(output_of("a1", "type: parse\n  regex: |\n   (?x) a  # a letter\n   (?<n>.)") ==
        "{\"n\":\"1\"}\n");
}

TEST_CASE("a path may be a YAML block, and may hold escaped braces") {
  const Sandbox sandbox;
  run(seda::config::PipelineFile::parse(R"(stages:
  in: {type: generate, count: 1}
  out:
    type: write
    inputs: [in]
    path: >
      {{"{{"}}a}}.json
)",
                                        "p.yaml")
          .build());
  CHECK(lines_in("{{a}}.json") == 1);
}

TEST_CASE("a line feed stays where it was asked for, and in text that is passed on") {
  CHECK(output_of("a", "type: filter\n  where: {field: message, matches: \"a\\n\"}").empty());
  CHECK(output_of("a", "type: filter\n  where:\n   field: message\n   matches: |+\n    a").empty());
  CHECK(output_of("a", "type: fields\n  set:\n   message: |\n    b") == "{\"message\":\"b\\n\"}\n");
}

TEST_CASE("a missing field compares as null") {
  for (const char* condition : {"{field: b, ne: 1}", "{field: a.b, ne: x}", "{field: b, eq: null}",
                                "{field: b, in: [1, null]}", "{field: a, ne: null}"}) {
    CHECK_MESSAGE(passes(R"({"a":1})", condition), std::string{condition});
  }
  for (const char* condition : {"{field: b, ne: null}", "{field: b, lt: 1}", "{field: b, in: [1]}",
                                "{field: b, matches: '.*'}", "{field: b, exists: true}"}) {
    CHECK_MESSAGE(!passes(R"({"a":1})", condition), std::string{condition});
  }
}

TEST_CASE("a number in a field's name reaches into an array") {
  const std::string json = R"({"a":[5,{"b":["x"],"c":1},7],"o":{"0":1,"-1":2}})";
  for (const char* condition :
       {"{field: a.0, eq: 5}", "{field: a.1.b.0, eq: x}", "{field: [a, -1], eq: 7}",
        "{field: a.3, exists: false}", "{field: a.-4, exists: false}",
        "{field: a.b, exists: false}", "{field: o.0, eq: 1}", "{field: o.-1, eq: 2}"}) {
    CHECK_MESSAGE(passes(json, condition), std::string{condition});
  }
  for (const auto& [options, expected] : std::vector<std::pair<std::string, std::string>>{
           {"set: {a.0: '{{a.-1}}', a.3: z}, remove: [o, a.1]", R"({"a":[7,7,"z"]})"},
           {"remove: [a.0, a.1.b, a.2, o]", R"({"a":[{"c":1}]})"},
           {"rename: {a.0: x, a.1: y}, keep: [a, x, y.c]", R"({"a":[7],"x":5,"y":{"c":1}})"},
           {"rename: {a.1.c: a.1.d}, keep: a.-2.d", R"({"a":[null,{"d":1}]})"},
           {"set: {a.4: 1}", "which has no position '4'"},
           {"rename: {a.0: a.1}", "'a.0' leaves the array that 'a.1' is in"}}) {
    CHECK_CONTAINS(after_stage(json, "type: fields, " + options), expected);
  }
}

TEST_CASE("an operand is filled in from the record") {
  const std::string json = R"({"a":10,"b":9,"c":"10-9","d":"{{a}}","e":"{{","z":null})";
  for (const char* condition : {"{field: a, gt: '{{b}}'}", "{field: c, eq: '{{a}}-{{ b }}'}",
                                "{field: a, in: [1, '{{a}}']}", "{field: a, in: [10, '{{b}}']}",
                                R"({field: d, eq: '{{"{{"}}a}}'})", "{field: e, eq: '{{'}"}) {
    CHECK_MESSAGE(passes(json, condition), std::string{condition});
  }
  CHECK_FALSE(passes(json, "{field: d, eq: '{{a}}'}"));
  CHECK_FALSE(passes(json, "{field: a, gt: '{{z}}'}"));
  CHECK(after_stage(json, "type: filter, where: {field: a, eq: '{{gone}}'}") ==
        "the field 'gone' is missing");
}

TEST_CASE("an option that would be misread is refused, with the way out") {
  for (const auto& [options, advice] : std::vector<std::pair<std::string, std::string>>{
           {"type: filter, where: {field: '{{a}}', eq: 1}", "without its braces"},
           {"type: filter, where: {field: a, matches: '^{{b}}'}", "not filled into a regex"},
           {R"(type: filter, where: {field: a, matches: "\bword"})", "single quotes"},
           {"type: filter, where: {field: 'a[0].b', eq: 1}", "as in items.0"},
           {"type: fields, set: {'{{a}}': 1}", "without its braces"},
           {"type: fields, rename: {a: '{{b}}'}", "without its braces"},
           {"type: fields, keep: [[a, '{{b}}']]", "not filled in here"},
           {"type: fields, set: {greeting: Hello, world}", "'world' has no value"},
           {"type: simulate, key: '{{a}}'", "without its braces"},
           {"type: nats_out, subject: 'orders.{{region}}'", "not filled in here"},
           {"type: generate, message: 'n{{seq}}'", "not filled in here"},
           {"type: parse, regex: (?<a>.)", "a value with '?' in it needs quotes"},
           {"type: exec, command: [echo, what ? why]", "a value with '?' in it needs quotes"},
           {"type: filter, where: {field: a, matches: ^[ab]}", "a value with '[' in it"},
           {"type: exec, command: [echo, ${HOME}]", "as a ${VARIABLE} does"}}) {
    CHECK_CONTAINS(refusal_of(std::format("stages:\n  s: {{{}}}\n", options)), advice);
  }
}

TEST_CASE("the reason for invalid JSON names the cause and the way out") {
  const auto reason = [](const std::string& json) { return after_stage(json, "type: simulate"); };
  for (const char* part : {"[", "  {", R"("a": 1,)", R"("a": 1)", R"({"a":1},)", "},", "]",
                           R"({"a":"cut)", R"({"a":tr)"}) {
    CHECK_CONTAINS(reason(part), "spread over several lines; `jq -c .`");
  }
  for (const auto& [json, advice] : std::vector<std::pair<std::string, std::string>>{
           {R"({"a":NaN})", "\"NaN\" is not a value; JSON has no such number"},
           {R"({"a":[-Infinity]})", "write null or put it in quotes"},
           {R"({"a":"\ud83d\ude00\ud83d"})", R"(\ud83d is half of a surrogate pair)"},
           {R"({"a":["\ude00"]})", R"(\ude00 is half of a surrogate pair)"},
           {R"({"\ud83d\u0041":1})", R"(replace the escape with \ufffd)"},
           {R"({"a":"C:\Users"})", R"(write a backslash itself as \\)"},
           {"{\"a\":\"\t\"}", R"(write it as \u0009)"},
           {"{'a':1}", "straight double quotes"},
           {R"({"a":None})", "write true, false or null"},
           {R"({"a":007})", "leading zero"},
           {R"({"a":1,})", "remove the comma"},
           {R"({"a":1} // note)", "no comments"},
           {R"({"a":1}{"a":2})", "each value on its own line"},
           {R"(INFO {"a":1})", "cut it out with a `regex`"}}) {
    CHECK_CONTAINS(reason(json), advice);
  }
}

}  // namespace test
