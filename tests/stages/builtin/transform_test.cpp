#include <format>

#include "support/pipelines.hpp"
#include "support/yaml.hpp"

namespace test {
namespace {

constexpr const char* parse_json = "type: parse, format: json";

// "kept", "left out" or "failed".
std::string fate(const std::string& json, const std::string& condition) {
  const Conversion result = convert(json, {parse_json, "type: filter, where: " + condition});
  if (!result.failed.empty()) {
    return "failed";
  }
  return result.out.empty() ? "left out" : "kept";
}

std::string reshape(const std::string& json, const std::string& options) {
  const Conversion result = convert(json, {parse_json, "type: fields, " + options});
  const std::string& line = result.failed.empty() ? result.out : result.failed;
  return line.substr(0, line.size() - 1);
}

}  // namespace

TEST_CASE("a regex gives fields, and a line that does not fit fails whole with its origin") {
  const Conversion result = convert(
      "a 007 .5 TRUE\nb 1.5 1 true\n???\nc 1 2\n",
      {R"(type: parse, regex: '^(?<name>\w) (?P<n>\S+) (?<x>\S+)(?: (?<ok>\w+))?', types: {n: int, x: float, ok: bool})"});
  CHECK(result.out == R"({"name":"a","n":7,"x":0.5,"ok":true})"
                      "\n"
                      R"({"name":"c","n":1,"x":2})"
                      "\n");
  CHECK_CONTAINS(result.failed, R"(the field 'n' is \"1.5\", not an int)");
  CHECK_CONTAINS(result.failed, R"("origin":{"path":"in","line":3},"event":{"message":"???"}})");
}

TEST_CASE("a regex that would never finish fails its event, and a deep one still matches") {
  const std::string input = std::string(50, 'a') + "!b\n";
  CHECK_CONTAINS(convert(input, {R"(type: parse, regex: '^(?<a>(a|aa)+)+b')"}).failed,
                 "the regex gave up");
  CHECK(convert(std::string(200'000, 'a'), {R"(type: parse, regex: '^(?<all>(a|bc)*)$')"})
            .failed.empty());
}

TEST_CASE("parsed JSON is merged into the record, and parsed values win") {
  CHECK(convert("[1, 2]\n\"text\"\n1.50\n", {parse_json}).out ==
        "{\"value\":[1,2]}\n{\"value\":\"text\"}\n{\"value\":1.50}\n");
  CHECK(convert(R"({"a":1,"in":{"raw":"{\"a\":\"2\",\"b\":3}"}})",
                {parse_json, "type: parse, format: json, field: in.raw, types: {a: int}"})
            .out == R"({"a":2,"in":{},"b":3})"
                    "\n");
}

TEST_CASE("conditions") {
  const std::string json =
      R"({"n":404,"t":"404","s":"abc","z":null,"o":{"a.b":true},"id":9007199254740993})";
  for (const char* condition :
       {"{field: n, eq: 404.0}", "{field: t, ge: 400, lt: 500}", "{field: n, in: [1, '404']}",
        "{field: s, gt: abb}", "{field: s, ne: 1}", "{field: s, matches: ^a}",
        "{field: z, eq: null}", "{field: [o, a.b], eq: true}", "{field: gone, exists: false}",
        "{not: {field: gone, eq: 1}}", "{any: [{field: n, eq: 1}, {field: n, le: 404}]}",
        "[{field: n, gt: 1}, {field: z, exists: true}]"}) {
    CHECK_MESSAGE(fate(json, condition) == "kept", std::string{condition});
  }
  for (const char* condition :
       {"{field: gone, eq: 1}", "{field: z, lt: 1}", "{field: t, eq: '404.0'}",
        "{field: id, eq: 9007199254740992}", "{field: s.x, exists: true}",
        "[{field: n, gt: 1}, {field: n, lt: 1}]"}) {
    CHECK_MESSAGE(fate(json, condition) == "left out", std::string{condition});
  }
  CHECK(fate(json, "{field: s, lt: 5}") == "failed");
  CHECK(fate(json, "{field: s, ge: '400'}") == "failed");
}

TEST_CASE("fields") {
  const std::string json = R"({"a":1,"b":"{{a}}","o":{"x":1,"y":2}})";
  CHECK(reshape(
            json,
            "set: {a: 007, c: '{{a}}', d: '{{ o.y }}/{{b}}', e: [1.0, {k: ~}]}, remove: [o, b]") ==
        R"({"a":"007","c":1,"d":"2/{{a}}","e":[1.0,{"k":null}]})");
  CHECK(reshape(json, "rename: {a: b, b: a, gone: o}") ==
        R"({"b":1,"a":"{{a}}","o":{"x":1,"y":2}})");
  CHECK(reshape(json, "rename: {a: b, o.x: p.q}") == R"({"b":1,"o":{"y":2},"p":{"q":1}})");
  CHECK(reshape(json, "keep: [o.y, a, gone]") == R"({"a":1,"o":{"y":2}})");
  CHECK_CONTAINS(reshape(json, "set: {c: '{{gone}}'}"), "the field 'gone' is missing");
  CHECK_CONTAINS(reshape(json, "set: {z: 1, a.b: 1}"), std::format(R"("event":{}}})", json));
}

TEST_CASE("simulate fails the events that it is told to, and passes the rest on") {
  const Conversion result = convert(
      "1\n2\n3\n4\n",
      {"type: simulate, workers: 1, cpu: 10us, sleep: 1ms, slots: 1, thrash: 2, fail_every: 2"});
  CHECK(result.out == "{\"message\":\"1\"}\n{\"message\":\"3\"}\n");
  CHECK(result.report.stage("s1").failed == 2);
  CHECK(result.report.elapsed >= 5ms);
}

}  // namespace test
