#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "byte_budget.hpp"
#include "jetstream.hpp"

namespace seda::nats {

// What a publisher knows of its stream: whether it keeps messages, and how much fits.
// Not thread-safe.
class Destination {
 public:
  // Makes the stream if it is missing. Throws std::runtime_error if it could lose messages.
  explicit Destination(Link& link);

  // Call this before each window of messages. Refreshes the stream's state if that is due, and
  // makes the stream again if it has gone. May return a line for the log. Throws FatalError if the
  // stream could now lose messages.
  std::optional<std::string> begin_window();
  void note_missing() { missing_ = true; }

  // Why a payload of this size can never be stored, if that is so.
  [[nodiscard]] std::optional<std::string> too_large(std::int64_t size) const;

  // False if the stream has no room for such a payload in this window.
  bool reserve(std::int64_t size);

  // For the end of a run. Throws std::runtime_error if messages may have been lost.
  void check_nothing_was_lost();

 private:
  std::optional<std::string> refresh(bool check);
  [[nodiscard]] bool needs_budget() const;
  [[nodiscard]] std::int64_t stored_size(std::int64_t size) const;

  Link& link_;
  JetStream jetstream_;
  StreamInfo stream_;
  std::int64_t max_payload_;
  TimePoint next_check_;
  ByteBudget budget_;
  bool missing_ = false;
  bool was_gone_ = false;
};

}  // namespace seda::nats
