#pragma once

#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "subscription.hpp"

namespace seda::nats {

// In StreamInfo and ConsumerInfo, a limit of 0 means no limit.
struct StreamInfo {
  std::vector<std::string> subjects;
  std::string retention;       // "limits", "interest" or "workqueue".
  bool on_old_server = false;  // Before 2.11, the first to put its version in the metadata.
  bool in_memory = false;
  bool acknowledges = true;
  bool changes_subjects = false;
  bool refuses_when_full = false;  // Otherwise the stream discards its oldest messages.
  bool refuses_when_subject_is_full = false;
  std::int64_t max_messages = 0;
  std::int64_t max_messages_per_subject = 0;
  std::int64_t max_bytes = 0;
  Duration max_age{};

  std::int64_t bytes = 0;
  std::uint64_t first_sequence = 0;
  std::uint64_t last_sequence = 0;
  std::uint64_t consumers = 0;
};

// Where a delivery stands among the messages of the stream, and among those of the consumer.
struct Position {
  std::uint64_t stream = 0;
  std::uint64_t consumer = 0;
};

struct ConsumerInfo {
  std::vector<std::string> filters;  // None if it takes every subject.
  bool pushes = false;
  bool acknowledged_one_by_one = false;
  bool headers_only = false;
  bool has_priority_groups = false;
  bool skips_messages = false;  // Delivery began with the last message of each subject.
  Duration ack_wait{};          // The shortest wait, if the consumer backs off.
  std::uint64_t max_deliver = 0;
  std::uint64_t max_ack_pending = 0;
  std::int64_t max_pull_messages = 0;
  std::int64_t max_pull_bytes = 0;
  Duration max_pull_life{};

  Position delivered;
  std::uint64_t undelivered = 0;
  std::uint64_t unacknowledged = 0;
  std::uint64_t redelivered = 0;  // Those not yet acknowledged, even if past `max_deliver`.
};

// A request that the server refused or did not answer. A later one may succeed.
class RequestError : public std::runtime_error {
 public:
  RequestError(const std::string& message, std::uint64_t error_code)
      : std::runtime_error{message}, code{error_code} {}

  std::uint64_t code;  // The server's `err_code`, or 0.
};

// Makes requests of the JetStream API about the stream of an edge. Each may throw RequestError.
// Not thread-safe.
//
// nats.c has such calls too, but they time out by the wall clock, and they drop the settings of
// servers that are newer than the library.
class JetStream {
 public:
  explicit JetStream(Link& link) : link_{link}, replies_{link, reply_subjects_.all()} {}

  [[nodiscard]] const Edge& edge() const { return link_.edge(); }

  std::optional<StreamInfo> find_stream();
  StreamInfo make_stream();
  bool stream_takes(const std::string& subject);

  std::optional<ConsumerInfo> find_consumer(const std::string& name);

  // Asks for a `max_ack_pending` as high as the server allows, up to a million.
  ConsumerInfo make_consumer(const std::string& name, Duration ack_wait);

  // An edge still works if its user lacks permission for these two requests.
  std::vector<ConsumerInfo> list_consumers();
  std::optional<std::uint64_t> find_message(std::uint64_t from, const std::string& filter);

 private:
  class Reply;

  Reply request(const std::string& subject, std::string_view body, std::string_view action);
  std::optional<Reply> find(const std::string& subject, std::string_view body,
                            std::string_view action);
  [[nodiscard]] std::string subject_for(std::string_view operation) const;
  [[nodiscard]] std::string opening(const std::string& consumer = {}) const;

  Link& link_;
  const ReplySubjects reply_subjects_;
  Inbox replies_;
  std::uint64_t requests_ = 0;
};

}  // namespace seda::nats
