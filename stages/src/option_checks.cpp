#include "option_checks.hpp"

#include <fmt/core.h>

#include "seda/stages/errors.hpp"

namespace seda::detail {
namespace {

void require(bool condition, std::string_view stage, std::string_view rule) {
  if (!condition) {
    throw GraphError{fmt::format("stage '{}': {}", stage, rule)};
  }
}

}  // namespace

void check_workers(std::string_view stage, Mode mode, Workers workers) {
  require(1 <= workers.min && workers.min <= workers.max && workers.max <= Workers::limit, stage,
          fmt::format("workers need 1 <= min <= max <= {}", Workers::limit));
  require(!has_one_worker(mode) || workers == Workers{} || workers == Workers{1}, stage,
          "a serial or dedicated stage has exactly one worker");
}

void check_options(std::string_view stage, Mode mode, const StageOptions& options) {
  check_workers(stage, mode, options.workers);
  const QueueOptions& queue = options.queue;
  require(1 <= queue.capacity && queue.capacity <= QueueOptions::capacity_limit, stage,
          fmt::format("queue.capacity must be from 1 to {}", QueueOptions::capacity_limit));
  require(1 <= queue.max_bytes && queue.max_bytes <= QueueOptions::max_bytes_limit, stage,
          "queue.max_bytes must be from 1 byte to 1 PiB");
  require(options.weight >= 0.001 && options.weight <= 1000, stage,
          "weight must be from 0.001 to 1000");
  require(options.rate.value_or(1) > 0 && options.rate.value_or(1) <= 1e12, stage,
          "rate must be above zero, and at most 1e12");
  require(!options.latency_target || *options.latency_target > Duration{}, stage,
          "latency_target must be above zero");
  require(options.idle_timeout > Duration{}, stage, "idle_timeout must be above zero");
  require(!options.timeout || *options.timeout > Duration{}, stage, "timeout must be above zero");
  require(1 <= options.max_stuck && options.max_stuck <= Workers::limit, stage,
          fmt::format("max_stuck must be from 1 to {}", Workers::limit));
  check_retry(stage, "retry", options.retry);
  require(
      !options.breaker || (options.breaker->failures > 0 && options.breaker->cooldown > Duration{}),
      stage, "a breaker's failures and cooldown must be above zero");
}

void check_retry(std::string_view stage, std::string_view option,
                 const std::optional<Retry>& retry) {
  const auto is_sound = [](Duration wait) { return wait >= Duration{} && wait <= Retry::longest; };
  require(
      !retry || (retry->attempts > 0 && is_sound(retry->backoff) && is_sound(retry->max_backoff)),
      stage, fmt::format("{} needs at least one attempt, and a backoff of at most a year", option));
}

void check_handler(std::string_view stage, const Handler& handler, const StageOptions& options) {
  require(!handler.takes_whole_runs() || !(options.timeout || options.retry), stage,
          "a handler of batches can have no timeout or retry");
  require(handler.keeps_events() || !options.retry, stage,
          "retry needs a handler that leaves the event alone; take it as const T&");
}

void check_thread_budget(std::size_t least_threads, const PipelineOptions& options) {
  if (least_threads > options.max_threads) {
    throw GraphError{fmt::format("the stages need at least {} threads, but max_threads is {}",
                                 least_threads, options.max_threads)};
  }
}

}  // namespace seda::detail
