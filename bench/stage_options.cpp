// Each mode and option of a stage, on a filter that has next to nothing to do.

#include <format>
#include <seda/controller/classic.hpp>
#include <seda/seda.hpp>

#include "features.hpp"
#include "seda/builtin/generate.hpp"
#include "seda/builtin/select.hpp"
#include "workloads.hpp"

namespace bench {
namespace {

using namespace std::chrono_literals;
using seda::Record;

Feature with_options(const std::string& yaml, const seda::ModeFor<Record>& mode,
                     const seda::StageOptions& options = {}) {
  namespace builtin = seda::builtin;
  return {yaml.empty() ? "the defaults" : yaml.substr(0, yaml.find(',')),
          std::format(
              "  made: {{type: generate, count: ${{COUNT}}, message: ${{NOTE}}}}\n"
              "  pass: {{type: filter, inputs: [made], where: {{field: seq, exists: true}}, {}}}\n"
              "  last: {{type: discard, inputs: [pass]}}\n",
              yaml),
          [=](seda::Graph& graph, const Load& load) {
            const auto made =
                graph.source<Record>("made", builtin::Generate{load.events, 0, load.note});
            const auto passed = graph.stage<Record>(
                "pass", made, mode, builtin::Filter{builtin::exists("seq")}, options);
            graph.sink("last", passed, seda::parallel, [](const Record&) {});
          }};
}

// The queue has room for every event, so that none is shed.
Feature with_policy(const std::string& name, seda::WhenFull policy) {
  Feature feature =
      with_options(std::format("queue: {{when_full: {}, capacity: 1000000}}", name), seda::ordered,
                   {.queue = {.capacity = 1'000'000, .when_full = policy}});
  feature.name = "when_full: " + name;
  return feature;
}

}  // namespace

void stage_options() {
  using seda::ordered;
  const auto seq = [](const Record& record) { return record.at("seq").text(); };
  time_features({
      with_options("", ordered),
      with_options("ordered: false", seda::parallel),
      with_options("workers: 1", ordered, {.workers = 1}),
      with_options("workers: 8", ordered, {.workers = 8}),
      with_options("workers: dedicated", seda::dedicated),
      with_options("key: seq", seda::keyed(seq)),
      with_options("key: message",
                   seda::keyed([](const Record& record) { return record.at("message").text(); })),
      with_options("priority: seq", seda::priority([=](const Record& record) {
                     return std::stod(std::string{seq(record)});
                   })),
      with_options("controller: queue_depth", ordered, {.controller = seda::queue_depth()}),
      with_options("controller: hill_climbing", ordered, {.controller = seda::hill_climbing()}),
      with_options("weight: 3", ordered, {.weight = 3}),
      with_options("idle_timeout: 1ms", ordered, {.idle_timeout = 1ms}),
      with_options("queue: {capacity: 64}", ordered, {.queue = {.capacity = 64}}),
      with_options("queue: {max_bytes: 64KiB}", ordered, {.queue = {.max_bytes = 64 << 10}}),
      with_policy("reject", seda::WhenFull::reject),
      with_policy("drop_newest", seda::WhenFull::drop_newest),
      with_policy("drop_oldest", seda::WhenFull::drop_oldest),
      with_options("rate: 1000000000/s", ordered, {.rate = 1e9}),
      with_options("latency_target: 10s, queue: {capacity: 1000000}", ordered,
                   {.queue = {.capacity = 1'000'000}, .latency_target = 10s}),
      with_options("timeout: 10s", ordered, {.timeout = 10s}),
      with_options("retry: {attempts: 3}", ordered, {.retry = seda::Retry{}}),
      with_options("breaker: {failures: 10}", ordered, {.breaker = seda::Breaker{}}),
  });
}

}  // namespace bench
