#pragma once

#include <cstddef>

namespace seda {

// Where the time of a stage's threads went, in seconds, summed over the threads.
struct WorkerTime {
  double idle = 0;
  double on_cpu = 0;
  double awaiting_cpu = 0;  // Able to run, but not given a CPU.
  double blocked = 0;       // Asleep inside the handler.
  double downstream = 0;    // Waiting for room in the next queue, or for its turn.

  // What the handler would have taken with a CPU always at hand.
  [[nodiscard]] double service() const { return on_cpu + blocked; }
  [[nodiscard]] double busy() const { return service() + awaiting_cpu + downstream; }

  WorkerTime& operator+=(const WorkerTime& other) {
    idle += other.idle;
    on_cpu += other.on_cpu;
    awaiting_cpu += other.awaiting_cpu;
    blocked += other.blocked;
    downstream += other.downstream;
    return *this;
  }

  WorkerTime& operator*=(double factor) {
    return *this = {idle * factor, on_cpu * factor, awaiting_cpu * factor, blocked * factor,
                    downstream * factor};
  }
};

// Sums over the time that each ended event spent in its handler, not counting time blocked
// downstream. Short events are timed a run at a time, so `runs` is the number of observations.
struct Timings {
  double events = 0;
  double sum = 0;
  double squares = 0;
  double runs = 0;

  Timings& operator+=(const Timings& other) {
    events += other.events;
    sum += other.sum;
    squares += other.squares;
    runs += other.runs;
    return *this;
  }
};

// What a stage did during one interval, and how it stood at the end. Times are in seconds.
struct Sample {
  double interval = 0;

  double offered = 0;    // Events that senders brought, whether or not the queue took them.
  double completed = 0;  // Events that a handler finished without failing.
  double failed = 0;     // Attempts, so an event that is retried counts each time.
  WorkerTime time{};
  Timings timings{};

  std::size_t backlog = 0;   // Events waiting in the queue.
  bool overflowing = false;  // A sender is waiting for room, or an event was turned away.
  std::size_t in_flight = 0;
  double oldest_in_flight = 0;

  std::size_t workers = 1;  // How many may run at once.
  std::size_t threads = 1;  // Parked ones included.
  std::size_t min_workers = 1;
  std::size_t max_workers = 1;
  bool paced = false;           // The stage has a `rate`. Waiting for it counts as idle time.
  bool async = false;           // A "worker" is a slot for an event in flight, not a thread.
  bool awaits_keys = false;     // Every waiting event is behind another with its key.
  bool awaits_retries = false;  // No waiting event can be claimed until a retry is due.
  bool ordered = false;
  bool breaker_open = false;
  bool halted = false;  // Too many of the stage's workers are stuck.
  double cores = 1;     // The CPU that the stage may use.

  [[nodiscard]] double ended() const { return completed + failed; }

  // The total time that the workers had in the interval.
  [[nodiscard]] double worker_seconds() const { return static_cast<double>(workers) * interval; }

  // Whether events or senders are waiting for the stage.
  [[nodiscard]] bool behind() const { return backlog > 0 || overflowing; }
};

}  // namespace seda
