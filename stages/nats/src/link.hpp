#pragma once

#include <functional>
#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "message.hpp"
#include "seda/nats/edge.hpp"
#include "seda/scheduler/time/clock.hpp"

namespace seda::nats {

// The connection for one edge. It reconnects by itself after an outage.
//
// Every timed wait in nats.c follows the wall clock: it ends at once when the clock is set forward,
// and lasts so much longer when it is set back. So this module does its own waiting, and calls
// none of the library's functions that wait for a reply, except in flush().
class Link {
 public:
  // Throws std::runtime_error.
  explicit Link(const Edge& edge);

  // These are thread-safe.
  [[nodiscard]] const Edge& edge() const { return edge_; }
  [[nodiscard]] natsConnection* connection() const { return connection_.get(); }
  [[nodiscard]] bool is_connected() const;
  [[nodiscard]] std::int64_t max_payload() const;

  // Thread-safe. A message that cannot be sent is dropped, as if the network had lost it.
  void publish(const std::string& subject, std::string_view text, const std::string& reply = {});

  // Thread-safe. Sends what was published, and waits up to `max_wait` for the server to have it.
  void flush(Duration max_wait = std::chrono::milliseconds{1});

  // Throws std::runtime_error unless `status` is OK. It must come from this thread's last call of
  // nats.c.
  void check(natsStatus status, std::string_view action) const;

  // "cannot ACTION at URL: CAUSE", with no secret in it.
  [[nodiscard]] std::string describe(std::string_view action, std::string_view cause) const;

  // Whether the link is connected. Throws FatalError if the connection has ended for good, as when
  // the credentials no longer hold, or if the server has denied the use of a subject that is not
  // optional.
  [[nodiscard]] bool is_up() const;
  void mark_optional(const std::string& subject) { optional_subjects_.insert(subject); }

  // The latest permissions error, if any. The server gives no other answer to a forbidden request.
  [[nodiscard]] std::string last_denial() const;

  // A line for the log, if the connection has gone or come back since the last call.
  std::optional<std::string> connection_change();

 private:
  void connect();

  const Edge edge_;
  Owned<natsConnection, natsConnection_Destroy> connection_;
  std::set<std::string> optional_subjects_;
  bool was_up_ = true;
};

// For a call that makes nats.c start threads. They inherit the blocked signals.
void call_with_signals_blocked(const std::function<void()>& call);

}  // namespace seda::nats
