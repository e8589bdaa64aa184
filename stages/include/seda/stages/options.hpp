#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <limits>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "seda/controller/controller.hpp"
#include "seda/scheduler/queue/queue_options.hpp"
#include "seda/scheduler/time/clock.hpp"

namespace seda {

// The bounds of a pool: `{2, 32}`, or `4` for a fixed size.
struct Workers {
  static constexpr std::size_t limit = 10'000;

  constexpr Workers() = default;
  constexpr Workers(std::size_t least, std::size_t most) : min{least}, max{most} {}
  // NOLINTNEXTLINE(google-explicit-constructor): `.workers = 4` is the spelling wanted.
  constexpr Workers(std::size_t fixed) : Workers{fixed, fixed} {}

  friend constexpr bool operator==(Workers, Workers) = default;

  std::size_t min = 1;
  std::size_t max = 256;
};

struct Retry {
  static constexpr Duration longest = std::chrono::days{365};

  unsigned attempts = 3;                              // In all.
  Duration backoff = std::chrono::milliseconds{100};  // It doubles after each, and has jitter.
  Duration max_backoff = std::chrono::seconds{30};
};

// What becomes of a stage's events while its breaker is open.
enum class WhenOpen : std::uint8_t { wait, reject };

struct Breaker {
  unsigned failures = 10;                       // This many failed attempts in a row open it.
  Duration cooldown = std::chrono::seconds{5};  // Then one event is tried.
  WhenOpen when_open = WhenOpen::wait;
};

// For a handler of batches.
struct Batching {
  std::size_t size = 0;  // The most events in a batch. 0 takes whatever is waiting.
  Duration wait{};       // The longest that an event waits for its batch to fill.
};

struct StageOptions {
  static constexpr Workers usual_in_flight{1, 10'000};
  static constexpr std::size_t in_flight_limit = 1'000'000;
  static constexpr double max_rate = 1e12;

  Workers workers{};
  Duration idle_timeout = std::chrono::seconds{10};  // When a parked thread retires.
  ControllerFactory controller{};                    // Empty means `adaptive()`.
  double weight = 1;                                 // Its share of the CPU when stages compete.
  QueueOptions queue{};
  std::optional<double> rate{};              // The most events that it begins in a second.
  std::optional<Duration> latency_target{};  // An event that would wait longer is rejected.
  std::optional<Duration> timeout{};         // For each attempt, less its time blocked downstream.
  std::size_t max_stuck = 128;  // The stage halts with this many workers stuck past the timeout.
  std::optional<Retry> retry{};
  std::optional<Breaker> breaker{};
  Batching batch{};
  Workers in_flight = usual_in_flight;  // For an async stage, whose `workers` are its I/O threads.

  // The handler does nothing but emit, so its work may be done again in the next run. A stop can
  // then still defer the events that have passed it. It has no effect on a handler of batches.
  bool pure = false;
};

// As `std::optional<Workers>`, and also takes `{2, 32}`.
struct OptionalWorkers : std::optional<Workers> {
  using optional::optional;
  constexpr OptionalWorkers(std::size_t least, std::size_t most) : optional{Workers{least, most}} {}
};

// A change to a running stage. What is left out stays as it is.
struct StageTuning {
  OptionalWorkers workers{};
  std::optional<double> weight{};
  std::optional<double> rate{};       // Or `no_rate_limit`.
  std::optional<Duration> timeout{};  // Or `no_timeout`.
  OptionalWorkers in_flight{};
};

inline constexpr double no_rate_limit = std::numeric_limits<double>::infinity();
inline constexpr Duration no_timeout = Duration::max();

// Changes to a running pipeline, to be made together.
struct PipelineTuning {
  std::map<std::string, StageTuning> stages{};
  std::optional<Duration> shutdown_timeout{};
};

// For a source or a loop.
struct SourceOptions {
  std::optional<Retry> restart{};  // The function is called again if it throws.
};

// Takes one line about a failure that would otherwise go unseen. It is called on a thread of its
// own, for one line at a time.
using LogSink = std::function<void(std::string_view message)>;

struct PipelineOptions {
  // How long a stop may take when it is given no time of its own.
  Duration shutdown_timeout = std::chrono::seconds{25};
  std::size_t max_threads = 2048;  // For all its stages together. Each keeps its minimum.
  Duration stuck_after = std::chrono::seconds{10};  // A handler that takes longer is reported.
  LogSink log{};                                    // Empty means standard error.

  // A real-time signal that the program does not use, such as SIGRTMIN. With it, a Monitor can show
  // the stacks of the workers.
  int stack_signal = 0;
};

namespace detail {

// Throws GraphError if stages that need `least_threads` between them cannot have them.
void check_thread_budget(std::size_t least_threads, std::size_t max_threads);

}  // namespace detail

}  // namespace seda
