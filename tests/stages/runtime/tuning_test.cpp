#include "stages/rig.hpp"

namespace test {

TEST_CASE("a rate can be set and lifted while events flow") {
  Gate gate;
  const Plain handler = [&](const int& event, auto) {
    event == 1 ? gate.pass() : void();
    return event;
  };
  Rig rig{10'000, seda::serial, handler, {}};
  gate.await_arrivals(1);
  rig.pipeline->tune("stage", {.weight = 3, .rate = 20});
  gate.open();
  wait_until([&] { return rig.now().verdict == seda::Verdict::rate_limited; });
  CHECK(rig.now().completed < 5000);
  rig.pipeline->tune("stage", {.rate = seda::no_rate_limit});
  CHECK(rig.end().completed == 10'000);
  CHECK(rig.out.values() == range(1, 10'000));
}

TEST_CASE("a timeout can be given to a stage that had none") {
  Gate gate;
  const Plain handler = [&](const int& event, const std::stop_token& stop) {
    event == 1 ? gate.pass() : wait_until([&] { return stop.stop_requested(); });
    return event;
  };
  Rig rig{2, seda::serial, handler, {}};
  gate.await_arrivals(1);
  rig.pipeline->tune("stage", {.timeout = 10ms});
  gate.open();
  CHECK(rig.end().completed == 1);
  CHECK(rig.failures.values().at(0).reason == "timed out after 10ms");
}

TEST_CASE("tunings are made together or not at all") {
  Gate gate;
  const Plain handler = [&](const int& event, auto) { return gate.pass(), event; };
  Rig rig{1, seda::parallel, handler, {.workers = 2}};
  const auto refuses = [&](const std::string& stage, const seda::StageTuning& tuning) {
    CHECK_THROWS_AS(rig.pipeline->tune({.stages = {{"stage", {.workers = 5}}, {stage, tuning}}}),
                    seda::GraphError);
  };
  refuses("unknown", {});
  refuses("source", {});
  refuses("out", {.workers = 2});
  refuses("out", {.rate = 0});
  refuses("out", {.timeout = 0s});
  CHECK_THROWS_AS(rig.pipeline->tune("stage", {.workers = 5000}), seda::GraphError);
  CHECK(rig.now().workers == 2);
  gate.open();
}

}  // namespace test
