#include "seda/config/pipeline_file.hpp"

#include <format>

#include "support/files.hpp"
#include "support/pipelines.hpp"

namespace test {
namespace {

using namespace seda::config;

std::optional<std::string> environment(const std::string& name) {
  const std::map<std::string, std::string> variables{{"EMPTY", ""}, {"TRICKY", "a: [b, ${EMPTY}"}};
  return variables.contains(name) ? std::optional{variables.at(name)} : std::nullopt;
}

PipelineFile parse(const std::string& yaml) {
  return PipelineFile::parse(yaml, "p.yaml", {}, environment);
}

std::string errors_in(const std::string& yaml) {
  try {
    parse(yaml);
  } catch (const ConfigError& error) {
    return error.what();
  }
  return "none";
}

// A file whose third line is a sink with these options.
std::string with_sink(const std::string& options) {
  return std::format("stages:\n  a: {{type: generate}}\n  b: {{type: discard, inputs: [a], {}}}\n",
                     options);
}

}  // namespace

TEST_CASE("a faulty document is refused with its place and cause") {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"", "p.yaml:1:1: the file is empty"},
      {"# nothing\n", "p.yaml:1:1: the file is empty"},
      {"stages:\n\ta: {type: generate}\n", "p.yaml:2:1: a tab is used"},
      {"stages:\n  a:\n    type: \"generate\n    count: 1\n",
       "p.yaml:3:11: this quote is never closed"},
      {"stages:\n  a:\n    type: 'read\n    path: 'x'\n", "p.yaml:3:11: this quote is not closed"},
      {with_sink("") + "---\nstages: {}\n", "p.yaml:5:1: a second document"},
      {"x-loop: &loop [*loop]\n", "p.yaml:1:16: this alias refers to the value that it is part of"},
      {"{a: 1},", "invalid YAML"},
      {"stages:\n  a: caf\xe9\n", "p.yaml:2:1: this line is not valid UTF-8"},
      {"stage: {}\n", "p.yaml:1:1: a pipeline file has no option 'stage'; did you mean 'stages'?"},
      {"stages:\n  a: {type: generat}\n",
       "p.yaml:2:13: unknown type 'generat'; did you mean 'generate'?"},
      {"stages:\n  a: {type: generate}\n", "p.yaml:2:3: nothing reads 'a'"},
      {"stages:\n  a:\n    type: read\n    path:\n\n    keep_blank: true\n",
       "p.yaml:4:5: path: expected a path, found nothing"},
      {with_sink("ordered: true, ordered: false"), "p.yaml:3:50: the key 'ordered' is repeated"},
      {with_sink("wrokers: 2"),
       "p.yaml:3:35: the discard stage 'b' has no option 'wrokers'; did you mean 'workers'?"},
      {with_sink("workers: -1"),
       "p.yaml:3:44: workers: expected a whole number from 1 to 10000, found '-1'"},
      {with_sink("workers: {min: 8, max: 2}"), "p.yaml:3:50: workers: min (8) is above max (2)"},
      {with_sink("idle_timeout: 5"), "with a unit"},
      {with_sink("queue: {when_full: drop}"),
       "expected one of: block, reject, drop_newest, drop_oldest"},
      {with_sink("workers: '${GONE}'"), "p.yaml:3:44: the variable GONE is not set"},
      {with_sink("controller: hill_climbng"), "did you mean 'hill_climbing'?"},
      {with_sink("controller: {type: adaptive, threshold: 5}"), "only 'queue_depth' takes"},
      {with_sink("workers: 8") + "max_threads: 4\n",
       "p.yaml:4:14: the stages need at least 9 threads"},
      {with_sink("deadline: 1s"), "no option 'deadline'"},
      {with_sink("memory_limit: 1GB"), "add `isolate: process`"},
      {with_sink("retry: {attempts: 0}"), "attempts"},
      {with_sink("") + "  c: {type: discard, inputs: [aa]}\n",
       "p.yaml:4:31: inputs: there is no stage named 'aa'"},
      {with_sink("") + "  c: {type: discard, inputs: [b]}\n", "'b' is not an output"},
      {with_sink("") + "  c: {type: write, inputs: [a], path: x, workers: 2}\n",
       "exactly one worker"},
      {with_sink("") + "  c: {type: parse, inputs: [a], regex: '(?<a>'}\n",
       "p.yaml:4:40: invalid regex"},
      {with_sink("") + "  c: {type: filter, inputs: [a], where: {eq: 1}}\n",
       "'eq' needs a 'field'"},
      {"stages:\n  a: {type: simulate, inputs: [c.failed]}\n  b: {type: simulate, inputs: [a]}\n"
       "  c: {type: discard, inputs: [b]}\n",
       "a cycle: a -> b -> c -> a"},
  };
  for (const auto& entry : cases) {
    const std::string errors = errors_in(entry.first);
    CHECK_CONTAINS(errors, entry.second);
  }
}

TEST_CASE("all errors come at once, in order, with none that only follows from another") {
  CHECK(errors_in("stages:\n"
                  "  a: {type: generate, count: many, rate: 5}\n"
                  "  b: {type: discard, inputs: [a, c], queue: {capacity: 0}}\n") ==
        "p.yaml:2:30: count: expected a whole number, 0 or more, found 'many'\n"
        "p.yaml:2:42: rate: expected a rate above zero, such as 100/s, 30/m or 5/h, found '5'\n"
        "p.yaml:3:34: inputs: there is no stage named 'c'; did you mean 'a'?\n"
        "p.yaml:3:56: capacity: expected a whole number from 1 to 1000000000, found '0'");
}

TEST_CASE("aliases cannot multiply a small file into a huge one") {
  std::string yaml = "x-0: &a0 [x, x, x, x, x, x, x, x, x, x]\n";
  for (int i = 1; i < 12; ++i) {
    yaml += std::format("x-{0}: &a{0} [*a{1}, *a{1}, *a{1}, *a{1}, *a{1}, *a{1}, *a{1}, *a{1}]\n",
                        i, i - 1);
  }
  CHECK_CONTAINS(errors_in(yaml), "with its aliases spelled out");
}

TEST_CASE("variables are expanded after parsing, and only once") {
  const auto message = [](const std::string& text) {
    const auto file = parse(std::format(
        "stages:\n  a: {{type: generate, message: '{}'}}\n  b: {{type: discard, inputs: a}}\n",
        text));
    return file.stages().front().settings.get<std::string>("message");
  };
  CHECK(message("${TRICKY}") == "a: [b, ${EMPTY}");
  CHECK(message("${EMPTY}|${EMPTY:-x}|${GONE:-{{y}}}|${GONE:-${GONE:-z}}") == "|x|{{y}}|z");
  CHECK(message("$${GONE} $5 \\${2} end$") == "${GONE} $5 \\${2} end$");
}

TEST_CASE("anchors, merges, units and any order of stages are understood") {
  const auto file = parse(
      "\xef\xbb\xbfx-base: &base {type: discard, idle_timeout: 1.5m, ordered: false}\r\n"
      "shutdown_timeout: 250ms\r\n"
      "stages:\r\n"
      "  b: {<<: *base, inputs: [a], ordered: true, queue: {capacity: 010, max_bytes: 2MB}}\r\n"
      "  a: {type: generate}\r\n---\r\n");
  CHECK(file.options().shutdown_timeout == 250ms);
  REQUIRE(file.stages().back().name == "b");
  const Settings& settings = file.stages().back().settings;
  CHECK(settings.get<seda::Duration>("idle_timeout") == 90s);
  CHECK(settings.get<bool>("ordered"));
  CHECK(settings.get<Settings>("queue").get<std::int64_t>("capacity") == 10);
  CHECK(settings.get<Settings>("queue").get<std::int64_t>("max_bytes") == 2'000'000);
}

TEST_CASE("the defaults of pipeline files are those of the library") {
  const auto file = parse(with_sink(""));
  const Settings& settings = file.stages().back().settings;
  const seda::StageOptions library;
  CHECK(file.options().shutdown_timeout == seda::PipelineOptions{}.shutdown_timeout);
  CHECK(settings.get<seda::Duration>("idle_timeout") == library.idle_timeout);
  CHECK(settings.get<Settings>("queue").get<std::int64_t>("capacity") == library.queue.capacity);
  CHECK(settings.get<Settings>("queue").get<std::int64_t>("max_bytes") == library.queue.max_bytes);
}

TEST_CASE("a pipeline may not write what it reads, by any name") {
  const Sandbox sandbox;
  sandbox.write("in.log", "data\n");
  std::filesystem::create_symlink("in.log", "soft");
  std::filesystem::create_hard_link("in.log", "hard");
  const auto errors = [](const std::string& path) {
    return errors_in(
        std::format("stages:\n  a: {{type: read, path: '*.log'}}\n"
                    "  b: {{type: write, inputs: a, path: out}}\n"
                    "  c: {{type: write, inputs: a, path: {}, if_exists: replace}}\n",
                    path));
  };
  for (const char* path : {"./in.log", "soft", "hard", "new.log", "p.yaml"}) {
    CHECK_CONTAINS(errors(path), "the same pipeline reads it");
  }
  CHECK_CONTAINS(errors("./out"), "already writes it");
  CHECK(errors("/dev/null") == "none");
}

TEST_CASE("a registry refuses a faulty type") {
  const auto add = [](const std::string& name, const Options& options) {
    Registry{}.add(sink_type(name, "", Concurrency::serial, options,
                             [](const Settings&) { return [](const seda::Record&) {}; }));
  };
  CHECK_NOTHROW(add("mine", {{"size", kind::integer(), "1", ""}}));
  CHECK_THROWS_AS(add("write", {}), std::invalid_argument);
  CHECK_THROWS_AS(add("mine", {{"workers", kind::integer(), "1", ""}}), std::invalid_argument);
  CHECK_THROWS_AS(add("mine", {{"size", kind::integer(), "one", ""}}), std::invalid_argument);
}

}  // namespace test
