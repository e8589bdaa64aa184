#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "seda/controller/verdict.hpp"
#include "seda/scheduler/queue/queue_options.hpp"
#include "seda/scheduler/time/clock.hpp"
#include "seda/scheduler/time/distribution.hpp"

namespace seda {

enum class StageKind : std::uint8_t { input, source, workers, async };

// An output that a stage reads.
struct Feed {
  std::size_t stage = 0;  // Its index in Report::stages.
  std::string output;     // Empty for the unnamed one.
};

// received = completed + failed + dropped + abandoned + deferred + held, and `held` is 0 after the
// end.
struct StageReport {
  std::string name;
  StageKind kind = StageKind::workers;
  std::vector<Feed> inputs;
  bool resumable = false;  // It is a source whose next run sends what was not acknowledged.

  std::uint64_t received = 0;
  std::uint64_t completed = 0;
  std::uint64_t failed = 0;
  std::uint64_t dropped = 0;
  std::uint64_t abandoned = 0;
  std::uint64_t deferred = 0;   // Not begun at a stop, and left for the next run of their source.
  std::uint64_t held = 0;       // Waiting, or inside a handler.
  std::uint64_t emitted = 0;    // On every output but `failed`, each event once.
  std::uint64_t unhandled = 0;  // The failed events that no stage was there to read.
  std::uint64_t rejected = 0;   // The failed events that its queue turned away.
  std::uint64_t queued = 0;     // The held events whose handler has not begun.
  std::uint64_t retried = 0;    // Attempts that were followed by another, or a source's restarts.
  std::uint64_t timed_out = 0;  // Attempts that timed out.
  std::uint64_t cancelled = 0;  // Cancelled timers, or the dropped events that were cancelled.
  std::uint64_t skipped = 0;    // Input that a source passed over on purpose. It was not received.
  std::uint64_t ticks_skipped = 0;  // The part of `skipped` that is ticks of periodic timers.

  std::uint64_t queued_bytes = 0;
  bool awaits_keys = false;     // Every queued event is behind another with its key.
  bool awaits_retries = false;  // No queued event can be claimed until a retry is due.
  QueueOptions queue;           // Only if it has inputs.

  // The size of the pool, or the limit on an async stage's events in flight. After the end, the
  // last size before the drain.
  std::size_t workers = 0;
  std::size_t workers_peak = 0;
  std::size_t workers_max = 0;
  std::size_t threads = 0;             // Parked ones included.
  std::size_t workers_busy = 0;        // Inside the handler,
  std::size_t workers_downstream = 0;  // or waiting for a later stage.
  std::uint64_t resizes = 0;
  std::string resize_reason;
  std::size_t workers_stuck = 0;  // Workers that have timed out and not returned.
  Duration oldest_in_flight{};    // The longest that an event has now been inside the handler.

  Duration wait_p50{};  // From being accepted by the queue to being claimed by a worker.
  Duration wait_p99{};
  Distribution wait;
  Distribution service;  // In the handler, for each attempt. The events of a run count as equal.
  WorkerTime time;

  // The verdict on about the last second. After the end, the verdict that held longest while there
  // was work.
  Verdict verdict = Verdict::idle;
  bool stuck = false;  // Its handler or its flush had not finished when a stop ran out of time.
};

struct Report {
  // Nothing went wrong, no event was abandoned, and no input is unread.
  [[nodiscard]] bool ok() const;

  // A failure went unhandled, a stage is stuck, or there is an error.
  [[nodiscard]] bool went_wrong() const;

  // Throws std::out_of_range if there is no such stage.
  [[nodiscard]] const StageReport& stage(std::string_view name) const;

  // The sum of a count over all stages, as in `total(&StageReport::abandoned)`.
  [[nodiscard]] std::uint64_t total(std::uint64_t StageReport::* count) const;

  Duration elapsed{};
  bool stopping = false;  // A stop has been requested.
  bool ended = false;
  bool short_time_slices = false;   // Whether the kernel lets light stages run ahead of heavy ones.
  bool output_closed = false;       // A handler ended the run by throwing OutputClosed.
  std::vector<StageReport> stages;  // Each comes after the stages that feed it.
  std::string bottleneck;           // Empty if no stage held the others back.

  // Each entry begins with a stage's name. If a stage has too many, a last entry counts the rest.
  std::vector<std::string> errors;  // What ended the run, and input that a source lost.
  std::vector<std::string> unread;  // Where a stop ended each source that had more to read.
};

}  // namespace seda
