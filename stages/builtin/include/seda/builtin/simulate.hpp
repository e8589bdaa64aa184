#pragma once

#include <cstdint>
#include <memory>
#include <stop_token>

#include "seda/builtin/record.hpp"
#include "seda/scheduler/time/clock.hpp"

namespace seda::builtin {

// Stands in for a component when planning capacity: burns CPU, sleeps, and passes the record on.
// For `graph.stage<Record>`. Copies share their slots and their count of events.
class Simulate {
 public:
  // A count of 0 turns its feature off.
  struct Options {
    Duration cpu{};
    Duration sleep{};
    std::uint64_t slots = 0;   // How many events can sleep at once.
    std::uint64_t thrash = 0;  // With n events inside, the sleep grows by 1 + (n / thrash)^2.
    std::uint64_t fail_every = 0;
    std::uint64_t hang_every = 0;  // Such an event never returns, whatever its stop token says.
  };

  explicit Simulate(Options options);

  Record operator()(Record& record, const std::stop_token& stop) const;

 private:
  class Component;
  std::shared_ptr<Component> component_;
};

}  // namespace seda::builtin
