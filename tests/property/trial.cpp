#include "trial.hpp"

#include <seda/stages/pipeline.hpp>
#include <thread>

#include "footprint.hpp"
#include "wiring.hpp"

namespace property {
namespace {

// Each sends its share, and the last to finish closes the input.
std::vector<std::jthread> start_senders(const Wiring& wiring, std::deque<Actor>& actors) {
  std::vector<std::jthread> senders;
  for (const auto& [node, input] : wiring.inputs) {
    Actor& actor = actors[node];
    const auto left = std::make_shared<std::atomic<std::size_t>>(actor.node().senders);
    for (std::size_t sender = 0; sender < actor.node().senders; ++sender) {
      senders.emplace_back([&actor, input, sender, left] {
        actor.send(input, sender);
        if (--*left == 0) {
          input.close();
        }
      });
    }
  }
  return senders;
}

void take_steps(const Plan& plan, seda::Pipeline& pipeline, std::stop_source& latch, Trial& trial) {
  for (const Step& step : plan.steps) {
    pipeline.wait_for(step.pause);
    switch (step.kind) {
      case Step::Kind::report: trial.glimpses.push_back(pipeline.report()); break;
      case Step::Kind::tune: pipeline.tune(plan.nodes[step.node].name, step.tuning); break;
      case Step::Kind::open_latch: latch.request_stop(); break;
    }
  }
}

void bring_to_end(Ledger& ledger, seda::Pipeline& pipeline, std::stop_source& latch, Trial& trial) {
  const Plan& plan = ledger.plan();
  const seda::TimePoint began = seda::Clock::now();
  if (plan.ending != Ending::wait) {
    trial.stop_began = ledger.tick();
    plan.ending == Ending::abandon ? pipeline.abandon(plan.stop_timeout)
                                   : pipeline.request_stop(plan.stop_timeout);
  }
  if (plan.latch_opens_after) {
    pipeline.wait_for(*plan.latch_opens_after);
    latch.request_stop();
  }
  trial.report = pipeline.wait();
  trial.stop_took = seda::Clock::now() - began;
  trial.ended = ledger.tick();
}

}  // namespace

Trial run_trial(Ledger& ledger) {
  const Plan& plan = ledger.plan();
  const Footprint footprint;
  std::stop_source latch;
  std::deque<Actor> actors;
  for (const Node& node : plan.nodes) {
    actors.emplace_back(node, ledger, latch.get_token());
  }
  Wiring wiring{plan, actors};
  footprint.expect_unchanged("declaring the graph");

  Trial trial;
  {
    seda::Pipeline pipeline{
        std::move(wiring.graph),
        {.shutdown_timeout = 20ms,  // Every stop names its own. This is the wait for stuck workers.
         .stuck_after = 1h,
         .log = [&](std::string_view line) { trial.log.append(line).push_back('\n'); }}};
    std::vector<std::jthread> senders = start_senders(wiring, actors);
    take_steps(plan, pipeline, latch, trial);
    bring_to_end(ledger, pipeline, latch, trial);
    senders.clear();  // The end of the pipeline must have freed them, hangs or no hangs.
    latch.request_stop();
  }
  footprint.expect_unchanged("the pipeline");
  return trial;
}

}  // namespace property
