#include <format>

#include "seda/config/options_file.hpp"
#include "support/files.hpp"
#include "support/pipelines.hpp"
#include "support/yaml.hpp"

namespace test {
namespace {

using namespace seda::config;

std::string error_of(const std::function<void()>& action) {
  try {
    action();
  } catch (const ConfigError& error) {
    return error.what();
  }
  return "none";
}

PipelineFile with_stages(const std::string& lines, const Registry& registry = {}) {
  return PipelineFile::parse("stages:\n  a: {type: generate, count: 3}\n" + lines, "p.yaml",
                             registry);
}

PipelineFile file_with_sink(const std::string& options) {
  return with_stages("  b: {type: discard, inputs: [a], " + options + "}\n");
}

}  // namespace

TEST_CASE("a new version of a file gives the tunings that it needs, or is refused") {
  const PipelineFile running = file_with_sink("rate: 5/s, weight: 2, retry: {}");
  CHECK(file_with_sink("retry: {}, weight: 2, rate: 5/s").changes_since(running).stages.empty());
  const seda::StageTuning tuning = file_with_sink("weight: 2, retry: {}, workers: 3, timeout: 1s")
                                       .changes_since(running)
                                       .stages.at("b");
  CHECK(tuning.rate == seda::no_rate_limit);
  CHECK(tuning.workers == seda::Workers{3});
  CHECK(tuning.timeout == 1s);
  CHECK_FALSE(tuning.weight);

  const auto refusal = [&](const PipelineFile& file) {
    return error_of([&] { std::ignore = file.changes_since(running); });
  };
  CHECK(refusal(file_with_sink("retry: {attempts: 2}")) ==
        "p.yaml:3:35: stage 'b': 'retry' has changed, which takes a restart");
  CHECK_CONTAINS(refusal(file_with_sink("retry: {}, workers: dedicated")), "'workers' has changed");
  const std::string paced =
      "stages:\n  a: {type: generate, count: 3, rate: 1/s}\n  b: {type: discard, inputs: [a], "
      "retry: {}}";
  CHECK_CONTAINS(refusal(PipelineFile::parse(paced, "p.yaml")), "stage 'a': 'rate' has changed");
  const std::string renamed = refusal(with_stages("  c: {type: discard, inputs: [a]}\n"));
  CHECK_CONTAINS(renamed, "the stage 'b' is gone");
  CHECK_CONTAINS(renamed, "p.yaml:3:3: the stage 'c' is new");
}

TEST_CASE("a graph built in code takes its options from a file, and again on a reload") {
  const Sandbox sandbox;
  const auto make_graph = [] {
    seda::Graph graph;
    graph.sink("work", graph.input<int>("input"), seda::parallel, [](int) {}, {.workers = 2});
    return graph;
  };
  OptionsFile file{"o.yaml"};
  sandbox.write("o.yaml", "stages:\n  wrok: {}\n  work: {batch: {}}\n");
  const std::string errors = error_of([&] { std::ignore = file.start(make_graph()); });
  CHECK_CONTAINS(errors, "o.yaml:2:3: the program has no stage with workers named 'wrok'; did you");
  CHECK_CONTAINS(errors, "o.yaml:3:3: stage 'work': batch is for a handler of batches");

  sandbox.write("o.yaml", "stages: {work: {workers: 3}}");
  seda::Pipeline pipeline = file.start(make_graph());
  CHECK(pipeline.report().stage("work").workers == 3);
  sandbox.write("o.yaml", "stages: {work: {workers: 4, queue: {capacity: 1}}}");
  CHECK_CONTAINS(error_of([&] { file.reload(pipeline); }), "'queue' has changed");
  CHECK(pipeline.report().stage("work").workers == 3);
  for (const char* no_options : {"stages:\n  work:\n", "stages: {}", "# workers: 3\n"}) {
    sandbox.write("o.yaml", no_options);
    file.reload(pipeline);
    CHECK(pipeline.report().stage("work").workers == 2);
  }
}

TEST_CASE("stages with types of their own are checked against each other, by line") {
  using Box = std::unique_ptr<int>;
  int sum = 0;
  Registry registry;
  registry.add(stage_type<seda::Record, Box>("box", "", Concurrency::parallel, {}, [](const auto&) {
    return [](const seda::Record&) { return std::make_unique<int>(2); };
  }));
  registry.add(sink_type<Box>("unbox", "", Concurrency::serial, {},
                              [&](const auto&) { return [&](Box box) { sum += *box; }; }));
  const std::string boxes = "  b: {type: box, inputs: [a]}\n  c: {type: unbox, inputs: [b]}\n";
  CHECK(run(with_stages(boxes, registry).build()).ok());
  CHECK(sum == 6);

  for (const auto& [line, message] : std::vector<std::pair<std::string, std::string>>{
           {"{type: unbox, inputs: [a]}",
            "p.yaml:5:29: inputs: 'a' emits seda::Record, but a 'unbox' "
            "stage takes std::unique_ptr<int"},
           {"{type: discard, inputs: [c.failed]}",
            "'c.failed' emits seda::Failure<std::unique_ptr"},
           {"{type: unbox, inputs: [b]}", "'b' has a reader already"},
           {"{type: unbox, inputs: [b], key: id}", "'key' names a field"},
           {"{type: unbox, inputs: [b], retry: {}}", "p.yaml:5:3: stage 'd': retry needs"},
           {"{type: box, inputs: [a], isolate: process}", "cannot be isolated"},
           {"{type: discard, inputs: [a], key: a, priority: b}", "not both"},
           {"{type: discard, inputs: [a], key: a, ordered: true}", "not both"}}) {
    CHECK_CONTAINS(error_of([&] { with_stages(std::format("{}  d: {}", boxes, line), registry); }),
                   message);
  }
}

TEST_CASE("`key` and `priority` name a field") {
  const std::string input = "{\"k\":1}\n{\"j\":2}\n{\"k\":\"x\"}\n";
  const Conversion keyed = convert(input, {"type: parse, format: json", "type: simulate, key: k"});
  CHECK(keyed.report.total(&seda::StageReport::failed) == 1);
  CHECK_CONTAINS(keyed.failed, R"("event":{"j":2})");
  const Conversion ranked =
      convert(input, {"type: parse, format: json", "type: simulate, priority: k"});
  CHECK(ranked.report.total(&seda::StageReport::failed) == 1);
  CHECK_CONTAINS(ranked.failed, "which is not a number");
}

}  // namespace test
