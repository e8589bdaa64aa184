#include <oneapi/tbb/flow_graph.h>
#include <oneapi/tbb/parallel_pipeline.h>

#include "relay_jobs.hpp"

namespace bench {
namespace {

template <class Work>
std::uint64_t run_pipeline(std::uint64_t events, std::size_t tokens) {
  using Event = Work::Event;
  using tbb::filter_mode;
  std::uint64_t next = 0;
  std::uint64_t sum = 0;
  const auto source =
      tbb::make_filter<void, Event>(filter_mode::serial_out_of_order, [&](tbb::flow_control& flow) {
        if (next == events) {
          flow.stop();
          return Event{};
        }
        return Work::make(next++);
      });
  const auto step = tbb::make_filter<Event, Event>(
      filter_mode::parallel, [](Event event) { return Work::step(std::move(event)); });
  const auto sink = tbb::make_filter<Event, void>(
      filter_mode::serial_out_of_order, [&](const Event& event) { sum += Work::weigh(event); });
  // NOLINTNEXTLINE(misc-redundant-expression): here `&` chains filters.
  tbb::parallel_pipeline(tokens, source & step & step & step & sink);
  return sum;
}

template <class Work, class Policy>
std::uint64_t run_flow_graph(std::uint64_t events) {
  using Event = Work::Event;
  namespace flow = tbb::flow;
  using Step = flow::function_node<Event, Event, Policy>;
  std::uint64_t next = 0;
  std::uint64_t sum = 0;
  flow::graph graph;
  flow::input_node<Event> source{graph, [&](tbb::flow_control& control) {
                                   if (next == events) {
                                     control.stop();
                                     return Event{};
                                   }
                                   return Work::make(next++);
                                 }};
  // A lightweight node runs in its sender's task only if its body cannot throw.
  // NOLINTNEXTLINE(bugprone-exception-escape): a benchmark that runs out of memory may end.
  const auto step = [](const Event& event) noexcept { return Work::step(event); };
  Step first{graph, flow::unlimited, step};
  Step second{graph, flow::unlimited, step};
  Step third{graph, flow::unlimited, step};
  flow::function_node<Event, flow::continue_msg, Policy> sink{graph, flow::serial,
                                                              [&](const Event& event) noexcept {
                                                                sum += Work::weigh(event);
                                                                return flow::continue_msg{};
                                                              }};
  flow::make_edge(source, first);
  flow::make_edge(first, second);
  flow::make_edge(second, third);
  flow::make_edge(third, sink);
  source.activate();
  graph.wait_for_all();
  return sum;
}

}  // namespace

Relay tbb_pipeline() {
  return {"oneTBB parallel_pipeline",
          "tokens",
          {1, 2, 4, 16, 64, 1024},
          for_any_job([]<class Work>(Work, std::uint64_t events, std::size_t tokens) {
            return run_pipeline<Work>(events, tokens);
          })};
}

Relay tbb_flow_graph() {
  return {"oneTBB flow graph",
          "lightweight",
          {0, 1},
          for_any_job([]<class Work>(Work, std::uint64_t events, std::size_t lightweight) {
            return lightweight != 0 ? run_flow_graph<Work, tbb::flow::queueing_lightweight>(events)
                                    : run_flow_graph<Work, tbb::flow::queueing>(events);
          })};
}

}  // namespace bench
