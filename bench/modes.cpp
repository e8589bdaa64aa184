// What each mode and option costs where nothing else does: on `relay`.

#include <seda/seda.hpp>

#include "chart.hpp"
#include "relay_jobs.hpp"
#include "workloads.hpp"

namespace bench {
namespace {

using namespace std::chrono_literals;
using Number = Numbers::Event;

constexpr auto step_one = [](Number event) { return Numbers::step(event); };

constexpr auto step_batch = [](seda::Batch<Number>& batch, seda::Emit<Number>& emit) {
  for (const Number event : batch) {
    emit(Numbers::step(event));
  }
};

template <class Handler>
double millions_per_second(const seda::ModeFor<Number>& mode, const seda::StageOptions& options,
                           const Handler& handler) {
  const seda::TimePoint end = seda::after(300ms);
  Number events = 0;
  seda::Graph graph;
  seda::Stream<Number> stream = graph.source<Number>("source", [&events, end](auto& emit) {
    Number next = 0;
    for (; next % 4096 != 0 || seda::Clock::now() < end; ++next) {
      emit(next);
    }
    events = next;
  });
  for (const char* name : {"first", "second", "third"}) {
    stream = graph.stage<Number>(name, stream, mode, handler, options);
  }
  alignas(64) Number sum = 0;
  graph.sink("sum", stream, seda::serial, [&sum](Number event) { sum += event; });
  const double seconds = seconds_of([&] { seda::Pipeline{std::move(graph)}.wait(); });
  verify(sum == Numbers::sum_of_even_count(events), "the sum is right");
  return static_cast<double>(events) / seconds / 1e6;
}

template <class Handler = decltype(step_one)>
Contender variant(std::string name, const seda::ModeFor<Number>& mode,
                  const seda::StageOptions& options = {}, const Handler& handler = {}) {
  return {std::move(name), [=] { return millions_per_second(mode, options, handler); }};
}

}  // namespace

void relay_modes() {
  using seda::parallel;
  const std::vector<Contender> variants{
      variant("parallel", parallel),
      variant("ordered", seda::ordered),
      variant("serial", seda::serial),
      variant("dedicated", seda::dedicated),
      variant("keyed, 100 keys", seda::keyed([](Number event) { return event % 100; })),
      variant("priority, 10 levels", seda::priority([](Number event) { return event % 10; })),
      variant("per_worker", parallel, {}, seda::per_worker([] { return step_one; })),
      variant("batched", parallel, {}, seda::batched(step_batch)),
      variant("batches of 100", parallel, {.batch = {100, 1ms}}, seda::batched(step_batch)),
      variant("capacity 64", parallel, {.queue = {.capacity = 64}}),
      variant("capacity 65,536", parallel, {.queue = {.capacity = 65'536}}),
      variant("rate", parallel, {.rate = 1e10}),
      variant("latency_target", parallel,
              {.queue = {.capacity = 100'000'000}, .latency_target = 1h}),
      variant("timeout", parallel, {.timeout = 10s}),
      variant("retry", parallel, {.retry = seda::Retry{}}),
      variant("breaker", parallel, {.breaker = seda::Breaker{}}),
  };
  const std::vector<double> rates = race(variants);
  std::vector<Bar> bars;
  for (std::size_t i = 0; i < rates.size(); ++i) {
    print_figure(variants[i].name, rates[i], "M/s");
    bars.push_back({variants[i].name, rates[i], true});
  }
  save_chart("modes.svg", to_svg("Millions of events a second, by mode and option", bars));
}

}  // namespace bench
