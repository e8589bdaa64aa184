#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "jetstream.hpp"
#include "pending_acks.hpp"

namespace seda::nats {

// Finds the messages that have used up a consumer's `max_deliver` and were never acknowledged. The
// server neither delivers those again nor counts them as pending. Not thread-safe.
//
// A source knows which messages it stranded itself. For those that a crash stranded, the server
// sends an advisory. Those from before the run can be found in a work queue, and in other streams
// can only be counted.
class StrandedMessages {
 public:
  StrandedMessages(Link& link, JetStream& jetstream, std::string consumer);

  // Each returns the text of an error if it finds stranded messages that have not been reported
  // yet.
  std::optional<std::string> take_recent(PendingAcks& pending);
  std::optional<std::string> search(const StreamInfo& stream, const ConsumerInfo& consumer);

 private:
  std::vector<std::uint64_t> left_in_stream(const ConsumerInfo& consumer);
  std::optional<std::string> name(std::vector<std::uint64_t> sequences);
  [[nodiscard]] std::string describe(std::string_view which) const;

  JetStream& jetstream_;
  const std::string consumer_;
  const std::string advisory_subject_;
  Inbox advisories_;
  std::set<std::uint64_t> named_;
  std::uint64_t counted_ = 0;
  std::uint64_t searched_ = 0;  // Up to this sequence.
};

}  // namespace seda::nats
