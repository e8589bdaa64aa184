#pragma once

#include <memory>
#include <optional>
#include <string>

#include "gap_counter.hpp"
#include "seda/nats/in.hpp"
#include "stranded.hpp"

namespace seda::nats {

// What a source knows of its consumer on the server: its limits, whether it has anything left, and
// which messages it will never deliver. Not thread-safe.
class Consumer {
 public:
  // Makes the stream and the consumer if they are missing. Throws std::runtime_error.
  Consumer(Link& link, const In::Options& options);

  [[nodiscard]] const std::shared_ptr<PendingAcks>& pending() const { return pending_; }

  // Tells the pipeline what to expect of this source.
  void begin(SourceEmit<Record>& emit);

  void note(const PendingAcks::Delivery& delivery);

  // Call this often. Returns false once the source should end: it is done, or cannot go on. Throws
  // std::runtime_error if the consumer has been replaced by an unsuitable one.
  bool watch(SourceEmit<Record>& emit);

  // Call this once the server has been told how every message ended. `stopped` means that a stop
  // came before watch() returned false.
  void end(SourceEmit<Record>& emit, bool stopped);

 private:
  void open();
  void adopt(const ConsumerInfo& info);
  [[nodiscard]] bool is_stale(bool idle) const;
  void refresh(SourceEmit<Record>& emit);
  bool should_continue(SourceEmit<Record>& emit);
  void report_gaps(SourceEmit<Record>& emit);
  [[nodiscard]] std::string name() const;

  Link& link_;
  const In::Options options_;
  JetStream jetstream_;
  StreamInfo stream_;
  ConsumerInfo info_;
  std::shared_ptr<PendingAcks> pending_;
  std::optional<StrandedMessages> stranded_;  // Set if the consumer has a `max_deliver`.
  // Set if the stream discards messages, that is not allowed, and the consumer takes every subject.
  std::optional<GapCounter> gaps_;
  std::string last_refusal_;
  bool refused_ = false;  // A pull was refused since the last refresh.
  TimePoint last_refresh_;
  TimePoint next_gap_report_;
};

}  // namespace seda::nats
