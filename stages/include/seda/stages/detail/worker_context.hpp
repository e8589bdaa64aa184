#pragma once

#include <cstdint>
#include <exception>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>

#include "seda/scheduler/queue/claim.hpp"
#include "seda/stages/detail/attempt.hpp"
#include "seda/stages/detail/emitter.hpp"
#include "seda/stages/options.hpp"

namespace seda::detail {

class Lane;

// How an event went wrong in a handler.
struct Mishap {
  std::exception_ptr error{};
  std::string reason{};  // If nothing was thrown.
  bool timed_out = false;
  bool begun = true;      // Else it was no longer wanted by then.
  bool deferred = false;  // It was not begun, and is left to the next run.
  bool alone = false;     // The rest of its batch has not failed with it.
};

// Decides what becomes of the events that a stage's code cannot handle. Thread-safe.
class Referee {
 public:
  // Ends the claim's current event, or for a source, one that is in no claim. `event` may be moved
  // from, and is null if the handler has consumed it.
  virtual void fail(Lane& lane, void* event, Mishap mishap) noexcept = 0;
  virtual void log(std::string_view message) = 0;
  [[nodiscard]] virtual Duration timeout() const { return no_timeout; }

  // Asked before the handler gets an event with a trail. If the handler must not get it, the answer
  // is the mishap with which it must end.
  virtual std::optional<Mishap> screen(Tracker& /*tracker*/) { return std::nullopt; }

  // For a source. See SourceEmit.
  virtual void issue(const scheduler::TrailPtr& /*receipt*/) {}
  virtual void close() {}
  virtual void skip(std::uint64_t /*count*/) {}
  virtual void error(std::string_view /*text*/) {}
  virtual void unread(std::string_view /*text*/) {}
  virtual void resumable() {}
  virtual std::stop_token time_up() { return {}; }
  virtual std::size_t backlog() { return 0; }

 protected:
  Referee() = default;
  Referee(const Referee&) = default;
  Referee& operator=(const Referee&) = default;
  ~Referee() = default;
};

// What one thread needs in order to run a stage's code. One thread at a time uses it.
class Lane {
 public:
  Lane(Referee& referee, std::deque<Output>& outputs, scheduler::Stopwatch& blocked,
       std::stop_token stop)
      : claim_{&blocked, [this] { return emitter_.empty(); }},
        attempt_{stop},
        emitter_{outputs, blocked},
        stop_{std::move(stop)},
        referee_{referee},
        blocked_{blocked} {}

  scheduler::Claim& claim() { return claim_; }
  Referee& referee() { return referee_; }
  Attempt& attempt() { return attempt_; }
  Emitter& emitter() { return emitter_; }
  scheduler::Stopwatch& blocked() { return blocked_; }
  [[nodiscard]] const std::stop_token& stop_token() const { return stop_; }
  void log(std::string_view message) { referee_.log(message); }

  // The token for a call of the handler. It is the lent one, unless that is null.
  [[nodiscard]] const std::stop_token& event_token(bool guarded) const {
    if (lent_ != nullptr) {
      return *lent_;
    }
    return guarded ? attempt_.token() : stop_;
  }
  void lend_token(const std::stop_token* token) { lent_ = token; }

  // See Referee::fail.
  void fail(void* event, const std::exception_ptr& error) noexcept;
  void fail(void* event, Mishap mishap) noexcept { referee_.fail(*this, event, std::move(mishap)); }

  // The same for an attempt that has thrown or expired. False if an heir has ended the whole run.
  [[gnu::cold]] bool fail_attempt(void* event, const std::exception_ptr& error) noexcept;

 private:
  scheduler::Claim claim_;
  Attempt attempt_;
  Emitter emitter_;
  std::stop_token stop_;
  const std::stop_token* lent_ = nullptr;
  Referee& referee_;
  scheduler::Stopwatch& blocked_;
};

}  // namespace seda::detail
