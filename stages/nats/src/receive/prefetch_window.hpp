#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <utility>

#include "seda/controller/fading.hpp"
#include "seda/scheduler/time/clock.hpp"

namespace seda::nats {

// A request for messages.
struct Pull {
  std::uint64_t number = 0;
  std::int64_t messages = 0;
  std::int64_t bytes = 0;  // 0 for no limit.
  Duration life{};
};

// What the server allows in one pull. 0 means no limit.
struct PullLimits {
  std::int64_t messages = 0;
  std::int64_t bytes = 0;
  Duration life{};
  std::int64_t max_payload = 0;
};

// Decides how much to pull: enough to keep a tenth of a second's work waiting, and no more, since
// another copy might do the rest sooner. Reads no clock. Not thread-safe.
//
// A message does not say which pull it answers. So only one pull is open at a time, which keeps the
// bytes held plus the bytes that may still come within `most_bytes`.
class PrefetchWindow {
 public:
  static constexpr std::int64_t most_messages = 20'000;
  static constexpr std::int64_t most_bytes = std::int64_t{64} << 20;
  static constexpr Duration longest_life = std::chrono::seconds{1};
  static constexpr Duration pause_after_nothing = std::chrono::milliseconds{50};

  // The messages that have come, and have not ended.
  struct Held {
    std::int64_t messages = 0;
    std::int64_t bytes = 0;
    std::int64_t waiting = 0;  // How many of them no worker has begun.
  };

  void set_limits(const PullLimits& limits) { limits_ = limits; }

  // True if the message completes the open pull.
  bool note_arrival(std::int64_t bytes) {
    usual_bytes_ = std::max(bytes, usual_bytes_ - (usual_bytes_ / 64));
    not_before_ = {};
    if (!open_) {
      return false;
    }
    --open_->messages;
    open_->bytes -= bytes;
    if (open_->messages == 0 || open_->bytes <= 0) {
      open_.reset();
    }
    return !open_;
  }

  void note_message_end() { ++ended_; }

  // The server has closed a pull. With `no_room`, its next message was larger than what was left.
  void note_pull_end(std::uint64_t number, bool no_room) {
    if (!open_ || open_->number != number) {
      return;
    }
    if (no_room) {
      usual_bytes_ = std::max(usual_bytes_, open_->bytes + 1);
      not_before_ = {};
    }
    open_.reset();
  }

  // The pull to open now, if any. The caller must send it.
  std::optional<Pull> next_pull(TimePoint now, const Held& held) {
    constexpr double horizon_seconds = 0.1;
    const double seconds = to_seconds(now - std::exchange(faded_at_, now));
    controller::Fading{seconds, horizon_seconds}.fade(ended_);
    if (now < (open_ ? lost_at_ : not_before_)) {
      return std::nullopt;
    }
    open_ = plan(held);
    if (open_) {
      open_->number = ++pulls_;
      // The server should close the pull well before this. If it does not, the pull is taken for
      // lost.
      lost_at_ = now + open_->life + longest_life;
      not_before_ = now + pause_after_nothing;
    }
    return open_;
  }

 private:
  template <class T>
  static T within(T value, T limit) {
    return limit > T{} ? std::min(value, limit) : value;
  }

  [[nodiscard]] std::optional<Pull> plan(const Held& held) const {
    const std::int64_t room = most_bytes - held.bytes;
    const std::int64_t wanted = std::min({2 + static_cast<std::int64_t>(ended_), most_messages,
                                          std::max<std::int64_t>(1, most_bytes / usual_bytes_)});
    const std::int64_t lacking = std::min(wanted - held.waiting, most_messages - held.messages);
    if (lacking < std::max<std::int64_t>(1, wanted / 8)) {
      return std::nullopt;
    }
    const Duration life = within(longest_life, limits_.life);
    if (const std::int64_t bytes = within(room, limits_.bytes); bytes >= usual_bytes_) {
      const std::int64_t messages = std::min(lacking, bytes / usual_bytes_);
      return Pull{.messages = within(messages, limits_.messages), .bytes = bytes, .life = life};
    }
    // A message that is too large for any pull's byte limit is pulled alone, with no limit.
    if (held.messages == 0 || room > std::max(usual_bytes_, limits_.max_payload)) {
      return Pull{.messages = 1, .life = life};
    }
    return std::nullopt;
  }

  PullLimits limits_;
  std::optional<Pull> open_;  // What the open pull may still bring.
  std::uint64_t pulls_ = 0;
  TimePoint lost_at_;
  TimePoint not_before_;
  std::int64_t usual_bytes_ = 1;  // The size of the largest recent message.
  double ended_ = 0;  // A decaying count: about how many messages ended within the horizon.
  TimePoint faded_at_;
};

}  // namespace seda::nats
