#include <taskflow/taskflow.hpp>
// Taskflow's algorithms need its main header first.
#include <taskflow/algorithm/pipeline.hpp>

#include "relay_jobs.hpp"

namespace bench {
namespace {

template <class Work>
std::uint64_t run_pipeline(std::uint64_t events, std::size_t lines) {
  struct alignas(64) Line {
    typename Work::Event event;
  };
  std::vector<Line> slots(lines);
  std::uint64_t sum = 0;
  const auto source = [&](tf::Pipeflow& flow) {
    if (flow.token() == events) {
      flow.stop();
    } else {
      slots[flow.line()].event = Work::make(flow.token());
    }
  };
  const auto step = [&](tf::Pipeflow& flow) {
    auto& event = slots[flow.line()].event;
    event = Work::step(std::move(event));
  };
  const auto sink = [&](tf::Pipeflow& flow) { sum += Work::weigh(slots[flow.line()].event); };
  tf::Pipeline pipeline{lines,
                        tf::Pipe{tf::PipeType::SERIAL, std::ref(source)},
                        tf::Pipe{tf::PipeType::PARALLEL, std::ref(step)},
                        tf::Pipe{tf::PipeType::PARALLEL, std::ref(step)},
                        tf::Pipe{tf::PipeType::PARALLEL, std::ref(step)},
                        tf::Pipe{tf::PipeType::SERIAL, std::ref(sink)}};
  tf::Taskflow taskflow;
  taskflow.composed_of(pipeline);
  tf::Executor{core_count()}.run(taskflow).wait();
  return sum;
}

}  // namespace

Relay taskflow_pipeline() {
  return {"Taskflow pipeline",
          "lines",
          {1, 2, 4, 16, 64, 1024},
          for_any_job([]<class Work>(Work, std::uint64_t events, std::size_t lines) {
            return run_pipeline<Work>(events, lines);
          })};
}

}  // namespace bench
