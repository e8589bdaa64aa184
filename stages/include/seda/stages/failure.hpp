#pragma once

#include <cstdint>
#include <exception>
#include <optional>
#include <string>
#include <string_view>

namespace seda {

enum class Cause : std::uint8_t {
  error,      // The handler threw, or failed the event.
  timeout,    // The stage's timeout, or the event's own deadline.
  rejected,   // By a full queue, a latency target or an open breaker.
  cancelled,  // By the event's own stop token.
  stopped,    // The pipeline stopped before the event was done.
};

// Why an event failed, was rejected or was abandoned.
struct Fault {
  std::string stage;
  std::string reason;
  unsigned attempts = 0;       // How often a handler began the event.
  std::exception_ptr error{};  // What the handler threw, if it did.
  Cause cause = Cause::error;
};

namespace detail {

// The reason given for an event that was cancelled, or whose deadline has passed.
constexpr std::string_view reason_for_lapse(Cause cause) {
  return cause == Cause::cancelled ? "cancelled" : "its deadline has passed";
}

}  // namespace detail

// What a stage's `failed` output carries.
template <class T>
struct Failure : Fault {
  std::optional<T> event;  // Empty if the handler had consumed it.
};

}  // namespace seda
