#pragma once

#include "support/pipelines.hpp"

namespace test {

// A resumable source of 1 to `last`, each with a receipt, which ends only at a stop.
struct Resuming {
  explicit Resuming(int last, bool resumable = true)
      : source{graph.source<int>("source", [=, this](auto& emit, const std::stop_token& stop) {
          if (resumable) {
            emit.resumable();
          }
          for (const int event : range(1, last)) {
            emit(event, seda::Receipt{[this, event](seda::Fate fate, std::string_view) {
                   fates({event, fate});
                 }});
          }
          wait_until([&] { return stop.stop_requested(); });
        })} {}

  std::vector<int> with(seda::Fate fate) {
    std::vector<int> events;
    for (const auto& [event, its_fate] : fates.values()) {
      if (its_fate == fate) {
        events.push_back(event);
      }
    }
    return sorted(events);
  }

  Collector<std::pair<int, seda::Fate>> fates;
  seda::Graph graph;
  seda::Stream<int> source;
};

}  // namespace test
