#include <csignal>
#include <format>
#include <set>
#include <thread>

#include "seda/config/pipeline_file.hpp"
#include "seda/monitor/alerts.hpp"
#include "seda/monitor/client.hpp"
#include "seda/monitor/monitor.hpp"
#include "support/pipelines.hpp"

namespace test {
namespace {

using seda::Record;
using seda::Verdict;

Record part(const Record& json, std::string_view key) {
  return Record::from_json(json.at(key).text());
}

// Five stages under a monitor. A `hang` stops at the gate with its hundredth event.
struct Watched {
  Watched(const std::string& source, const std::string& middle,
          const std::string& last = "discard") {
    namespace config = seda::config;
    config::Registry registry;
    registry.add(
        config::stage_type("hang", "", config::Concurrency::parallel, {}, [this](const auto&) {
          return [this](const Record& record) {
            record.at("seq").text() == "100" ? gate.pass() : void();
            return record;
          };
        }));
    const std::string yaml = std::format(R"(
x-small: &small {{queue: {{capacity: 32}}}}
stages:
  source: {{type: generate, {}}}
  before: {{type: simulate, inputs: [source], <<: *small}}
  middle: {{type: {}, inputs: [before], <<: *small}}
  after: {{type: simulate, inputs: [middle], <<: *small}}
  sink: {{type: {}, inputs: [after], <<: *small}}
)",
                                         source, middle, last);
    seda::PipelineOptions options = log.options();
    options.stack_signal = SIGRTMIN;
    options.shutdown_timeout = 0s;
    pipeline = std::make_unique<seda::Pipeline>(
        config::PipelineFile::parse(yaml, "p", registry).build(), options);
    monitor = std::make_unique<seda::Monitor>(*pipeline, seda::MonitorOptions{.listen = "0"});
  }
  Watched(const Watched&) = delete;
  Watched& operator=(const Watched&) = delete;
  ~Watched() { gate.open(); }

  [[nodiscard]] seda::monitor::Response get(std::string_view path) const {
    return fetch(monitor->address().value_or(seda::monitor::Address{}), path);
  }

  // Waits until /status gives these verdicts and that bottleneck, and has this in its advice.
  void await(Verdict before, Verdict middle, std::string_view bottleneck,
             std::string_view advice) const {
    wait_until([&] {
      std::this_thread::sleep_for(20ms);
      const Record status = Record::from_json(get("/status").body);
      const Record stages = part(status, "stages");
      const Record found = part(stages, "middle");
      return status.at("bottleneck").text() == bottleneck &&
             part(stages, "before").at("verdict").text() == to_string(before) &&
             found.at("verdict").text() == to_string(middle) &&
             contains(found.at("advice").text(), advice);
    });
  }

  Gate gate;
  Log log;
  std::unique_ptr<seda::Pipeline> pipeline;
  std::unique_ptr<seda::Monitor> monitor;
};

}  // namespace

TEST_CASE("a fault in the middle stage is diagnosed, and its upstream is called backpressured") {
  for (const auto& [fault, verdict, advice] :
       std::vector<std::tuple<std::string, Verdict, std::string>>{
           {"simulate, cpu: 2ms", Verdict::cpu_bound, "the handler cheaper"},
           {"simulate, sleep: 20ms, workers: {max: 4}", Verdict::starved, "Raise workers.max"},
           {"simulate, sleep: 5ms, slots: 2", Verdict::contended, "give it more capacity"},
           {"simulate, rate: 100/s", Verdict::rate_limited, "Raise its rate"},
           {"simulate, fail_every: 1, retry: {backoff: 1h}", Verdict::contended,
            "give it a breaker"},
           {"simulate, sleep: 20ms, key: message", Verdict::contended, "Choose a key"},
           {"hang", Verdict::stuck, "give the stage a timeout"},
           {"simulate, fail_every: 1, breaker: {cooldown: 1h}", Verdict::breaker_open, "Mend"}}) {
    INFO(fault);
    const Watched watched{"", fault};
    watched.await(Verdict::backpressured, verdict, "middle", advice);
    const bool halted = seda::controller::is_halting(verdict);
    const auto ready = watched.get("/readyz");
    CHECK(ready.status == (halted ? 503 : 200));
    CHECK_CONTAINS(ready.body, halted ? "'middle'" : "ok");
    CHECK(watched.get("/healthz").status == (verdict == Verdict::stuck ? 503 : 200));
  }
}

TEST_CASE("a middle stage with no fault of its own is not blamed") {
  Watched{"every: 1h", "simulate"}.await(Verdict::idle, Verdict::idle, "null", "");
  Watched{"rate: 50/s", "simulate, sleep: 1ms"}.await(Verdict::keeping_up, Verdict::keeping_up,
                                                      "null", "");
  const Watched held_up{"", "simulate", "discard, rate: 100/s"};
  held_up.await(Verdict::backpressured, Verdict::backpressured, "sink", "Look at sink");
  CHECK(held_up.get("/readyz").status == 200);
}

TEST_CASE("a stuck stage is logged once with its cause, shows its stack, and is seen to recover") {
  Watched watched{"rate: 2000/s", "hang, workers: 1"};
  wait_until([&] { return contains(watched.log.text(), "middle: stuck. Nothing gets out"); });
  const std::string stacks = watched.get("/stacks").body;
  CHECK_CONTAINS(stacks, "middle: 1 worker busy, in an event for");
  CHECK_CONTAINS(stacks, "before: 1 worker waiting for a later stage");
  CHECK_CONTAINS(stacks, "test::wait_until");
  watched.gate.open();
  wait_until(
      [&] { return contains(watched.log.text(), "middle: recovered, and is no longer stuck"); });
  const std::string log = watched.log.text();
  CHECK(log.find("middle: stuck") == log.rfind("middle: stuck"));
  CHECK(watched.get("/readyz").status == 200);
  watched.pipeline->request_stop();
  CHECK(watched.get("/readyz").status == 503);
}

TEST_CASE("stacks are captured at most once a second, however often they are asked for") {
  Watched watched{"rate: 2000/s", "hang, workers: 1"};
  watched.gate.await_arrivals(1);
  std::set<std::string> captures;  // Each tells for how many milliseconds the worker has hung.
  const seda::TimePoint start = seda::Clock::now();
  for (int request = 0; request < 100; ++request) {
    captures.insert(watched.get("/stacks").body);
  }
  CHECK(std::ssize(captures) <= 1 + ((seda::Clock::now() - start) / 1s));
}

TEST_CASE("a pipeline that has ended is healthy, but not ready") {
  const Watched watched{"count: 1", "simulate"};
  accounted(watched.pipeline->wait());
  CHECK(watched.get("/healthz").body == "ok\n");
  CHECK(watched.get("/readyz").status == 503);
  CHECK(watched.get("/readyz").body == "the pipeline has ended\n");
}

TEST_CASE("the log tells of starving and dropping once each way, and ignores a flicker") {
  seda::monitor::Alerts alerts;
  seda::Report report;
  seda::StageReport& stage = report.stages.emplace_back();
  stage.name = "s";
  const auto lines_in_next = [&](int seconds, Verdict verdict, std::uint64_t drops) {
    std::string lines;
    for (int second = 0; second < seconds; ++second) {
      report.elapsed += 1s;
      stage.verdict = verdict;
      stage.dropped += drops;
      for (const std::string& line : alerts.observe(report, {})) {
        lines += line.substr(0, line.find_first_of(".;")) + '|';
      }
    }
    return lines;
  };
  CHECK(lines_in_next(2, Verdict::starved, 0).empty());
  CHECK(lines_in_next(1, Verdict::keeping_up, 0).empty());
  CHECK(lines_in_next(60, Verdict::starved, 5) ==
        "s: dropping events, since its queue is full|s: starved|");
  CHECK(lines_in_next(2, Verdict::keeping_up, 0).empty());
  CHECK(lines_in_next(1, Verdict::starved, 1).empty());
  CHECK(lines_in_next(60, Verdict::idle, 0) ==
        "s: recovered, and is no longer starved|s: recovered, and is no longer dropping events|");
}

}  // namespace test
