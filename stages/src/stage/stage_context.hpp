#pragma once

#include <atomic>
#include <cstdint>
#include <deque>
#include <optional>
#include <stop_token>

#include "policy/breaker_gate.hpp"
#include "policy/failure_reporter.hpp"
#include "policy/pacer.hpp"
#include "seda/stages/mode.hpp"

namespace seda::detail {

// The state shared by every thread that handles a stage's events. Each part is thread-safe.
struct StageContext {
  const Discipline& discipline;
  const StageOptions& options;  // As they were at the start.
  const bool batched;
  std::deque<Output>& outputs;
  scheduler::Queue& queue;
  FailureReporter& failure_reporter;
  const scheduler::RunningClock& clock;
  std::stop_source stop{};
  std::optional<BreakerGate> gate{};
  Pacer pacer{};
  std::atomic<Duration> timeout{no_timeout};
  std::atomic<std::uint64_t> timed_out{0};
  std::atomic<std::uint64_t> cancelled{0};
};

}  // namespace seda::detail
