#pragma once

#include <atomic>
#include <cstdint>
#include <deque>
#include <memory>
#include <optional>
#include <stop_token>
#include <string_view>

#include "faults.hpp"
#include "gate.hpp"
#include "reorder.hpp"
#include "seda/stages/detail/handler.hpp"

namespace seda::detail {

// What all the workers of a stage share. Each part is thread-safe.
struct Workplace {
  Handler& handler;
  const StageOptions& options;
  std::deque<Output>& outputs;
  scheduler::Queue& queue;
  Faults& faults;
  std::stop_source stop{};
  std::optional<Reorder> reorder{};
  std::optional<Gate> gate{};
  std::atomic<std::uint64_t> timed_out{0};
};

// Takes one run after another through a stage's handler. Not thread-safe, but a watchdog may pass
// it to another thread while its own is stuck: see Attempt.
class Worker final : Referee {
 public:
  Worker(Workplace& place, scheduler::Stopwatch& blocked);
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;
  ~Worker() = default;

  // Ends the previous claim. Returns how many events it got.
  std::int64_t claim(std::int64_t most);
  void end_claim() { place_.queue.end_claim(lane_.claim()); }

  // When it ended. Nothing if the thread was stuck, and an heir has ended the run.
  std::optional<TimePoint> handle_run();

  // Fails the events of the claim without calling the handler.
  void refuse_run(std::string_view reason);

  // For the heir of a stuck thread: fails or postpones the event, and ends the run.
  void end_stuck_run();

  // Sends on what an ordered stage holds behind events that a stop has swept away.
  void pass_over_skipped();

  // The handler's last call.
  void flush();

  Lane& lane() { return lane_; }

 private:
  void fail(Lane& lane, void* event, Mishap mishap) noexcept override;
  void log(std::string_view message) override { place_.faults.log(message); }

  void begin_run();
  void end_run(bool may_wait = true);
  TimePoint account_for_run();
  void tell_gate(Gate& gate, bool failed);
  scheduler::Run take_for_retry(void* event);
  [[nodiscard]] std::string reason_for(Mishap& mishap, scheduler::Outcome outcome) const;

  Workplace& place_;
  const bool guarded_;
  Lane lane_;
  Reorder::Turn turn_;
  Gate::Ruling ruling_ = Gate::Ruling::nothing;
  std::int64_t judged_ = 0;  // The events of this run that the gate has heard of.
  bool postponed_ = false;   // The last event of this run will come again.
  std::shared_ptr<const scheduler::Chunk> pinned_;  // Keeps the memory of a stuck thread's event.
};

}  // namespace seda::detail
