#include "seda/stages/detail/option_checks.hpp"

#include <format>

namespace seda::detail {
namespace {

void require(bool condition, std::string_view stage, std::string_view rule) {
  if (!condition) {
    throw GraphError{std::format("stage '{}': {}", stage, rule)};
  }
}

void check_workers(std::string_view stage, const Discipline& discipline,
                   const HandlerTraits& handler, const StageOptions& options) {
  const auto check = [&](std::string_view name, Workers bounds, Workers usual, std::size_t limit) {
    require(1 <= bounds.min && bounds.min <= bounds.max && bounds.max <= limit, stage,
            std::format("{} need 1 <= min <= max <= {}", name, limit));
    require(!discipline.has_one_worker() || bounds == usual || bounds == Workers{1}, stage,
            "a serial or dedicated stage has exactly one worker");
  };
  check("workers", options.workers, {}, Workers::limit);
  check("the events in_flight", options.in_flight, StageOptions::usual_in_flight,
        StageOptions::in_flight_limit);
  require(handler.async || options.in_flight == StageOptions::usual_in_flight, stage,
          "in_flight is for an async handler");
  require(!discipline.rank || discipline.mode != Mode::ordered, stage,
          "a stage cannot both go by priority and keep its order");
}

void check_batch(std::string_view stage, const Batching& batch, const HandlerTraits& handler,
                 const StageOptions& options) {
  require(handler.batched, stage, "batch is for a handler of batches");
  require(1 <= batch.size && batch.size <= options.queue.capacity, stage,
          std::format("batch.size must be from 1 to queue.capacity, which is {}",
                      options.queue.capacity));
  require(batch.wait >= Duration{} && batch.wait <= Retry::longest, stage,
          "batch.wait must be at most a year");
  require(batch.wait == Duration{} || !options.latency_target, stage,
          "a latency_target would reject the events that batch.wait is waiting for");
}

}  // namespace

void check_options(std::string_view stage, const Discipline& discipline,
                   const HandlerTraits& handler, const StageOptions& options) {
  check_workers(stage, discipline, handler, options);
  const QueueOptions& queue = options.queue;
  require(1 <= queue.capacity && queue.capacity <= QueueOptions::capacity_limit, stage,
          std::format("queue.capacity must be from 1 to {}", QueueOptions::capacity_limit));
  require(1 <= queue.max_bytes && queue.max_bytes <= QueueOptions::max_bytes_limit, stage,
          "queue.max_bytes must be from 1 byte to 1 PiB");
  require(options.weight >= 0.001 && options.weight <= 1000, stage,
          "weight must be from 0.001 to 1000");
  const double rate = options.rate.value_or(no_rate_limit);
  require(rate == no_rate_limit || (rate > 0 && rate <= StageOptions::max_rate), stage,
          "rate must be above zero, and at most 1e12");
  require(!options.latency_target || *options.latency_target > Duration{}, stage,
          "latency_target must be above zero");
  require(options.idle_timeout > Duration{}, stage, "idle_timeout must be above zero");
  require(!options.timeout || *options.timeout > Duration{}, stage, "timeout must be above zero");
  require(1 <= options.max_stuck && options.max_stuck <= Workers::limit, stage,
          std::format("max_stuck must be from 1 to {}", Workers::limit));
  check_retry(stage, "retry", options.retry);
  require(handler.keeps_events || !options.retry, stage,
          handler.batched
              ? "retry needs batches of events that can be copied"
              : "retry needs a handler that leaves the event alone; take it as const T&");
  require(
      !options.breaker || (options.breaker->failures > 0 && options.breaker->cooldown > Duration{}),
      stage, "a breaker's failures and cooldown must be above zero");
  if (options.batch.size > 0 || options.batch.wait != Duration{}) {
    check_batch(stage, options.batch, handler, options);
  }
}

void check_retry(std::string_view stage, std::string_view option,
                 const std::optional<Retry>& retry) {
  const auto is_sound = [](Duration wait) { return wait >= Duration{} && wait <= Retry::longest; };
  require(
      !retry || (retry->attempts > 0 && is_sound(retry->backoff) && is_sound(retry->max_backoff)),
      stage, std::format("{} needs at least one attempt, and a backoff of at most a year", option));
}

GraphError no_such_stage(std::string_view stage) {
  return GraphError{std::format("there is no stage with workers named '{}'", stage)};
}

void check_thread_budget(std::size_t least_threads, std::size_t max_threads) {
  if (least_threads > max_threads) {
    throw GraphError{std::format("the stages need at least {} threads, but max_threads is {}",
                                 least_threads, max_threads)};
  }
}

}  // namespace seda::detail
