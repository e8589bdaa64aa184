// What access_log.yaml does, through the library. Usage: example_convert_log LOG

#include <iostream>
#include <seda/builtin/parse.hpp>
#include <seda/builtin/read.hpp>
#include <seda/builtin/select.hpp>
#include <seda/builtin/write.hpp>
#include <seda/seda.hpp>

int main(int argc, char** argv) try {
  using seda::Record;
  namespace builtin = seda::builtin;

  const builtin::Regex line{
      R"re(^(?<client>\S+) \S+ \S+ \[(?<time>[^\]]+)\] "(?<request>[^"]*)" (?<status>\d{3}) )re"};
  const auto is_error =
      builtin::compare("status", builtin::Relation::ge, seda::Value::number("400"));

  seda::Graph graph;
  auto log = graph.source<Record>("log", builtin::Read{{.paths = {argc > 1 ? argv[1] : "-"}}});
  auto parsed = graph.stage(
      "parse", log, seda::ordered,
      builtin::Parse{.regex = line, .types = {{"status", builtin::FieldType::integer}}});
  auto errors = graph.stage<Record>("errors", parsed, seda::ordered, builtin::Filter{is_error});
  graph.sink("print", errors, seda::serial, seda::batched(builtin::Write{{.path = "-"}}));
  graph.sink("rejects", parsed.failed(), seda::serial,
             seda::batched(builtin::Write{{.path = "/dev/stderr"}}));

  return seda::Pipeline{std::move(graph)}.wait().ok() ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
