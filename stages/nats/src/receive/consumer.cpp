#include "consumer.hpp"

#include <algorithm>
#include <format>

#include "seda/stages/detail/counted.hpp"
#include "setup.hpp"

namespace seda::nats {
namespace {

using namespace std::chrono_literals;

void report(SourceEmit<Record>& emit, const std::optional<std::string>& error) {
  if (error) {
    emit.error(*error);
  }
}

}  // namespace

Consumer::Consumer(Link& link, const In::Options& options)
    : link_{link}, options_{options}, jetstream_{link} {
  open();
  pending_ = std::make_shared<PendingAcks>(options.until_empty ? 1s : info_.ack_wait);
  adopt(info_);
}

void Consumer::open() {
  stream_ = open_stream(jetstream_);
  info_ = open_consumer(jetstream_, stream_, options_.consumer, options_.ack_wait);
  gaps_.reset();
  if (!options_.edge.allow_discard && discard_rule(stream_) && takes_everything(info_, stream_)) {
    gaps_.emplace(info_.delivered);
  }
}

// `stream_` must have been read before `info`, or messages that other copies have consumed in
// between would seem missing.
void Consumer::adopt(const ConsumerInfo& info) {
  info_ = info;
  pending_->adopt_limits(info, link_.max_payload());
  if (info.max_deliver > 0 && !stranded_) {
    stranded_.emplace(link_, jetstream_, options_.consumer);
  }
  if (gaps_) {
    const std::uint64_t gone = std::max<std::uint64_t>(stream_.first_sequence, 1) - 1;
    gaps_->note_position({std::max(info.delivered.stream, gone), info.delivered.consumer});
  }
}

void Consumer::begin(SourceEmit<Record>& emit) {
  emit.resumable();
  if (const auto rule = discard_rule(stream_); rule && !gaps_ && !options_.edge.allow_discard) {
    emit.log(std::format(
        "the stream '{}' discards unread messages {}, which a consumer of only a part cannot tell",
        link_.edge().stream, *rule));
  }
}

void Consumer::note(const PendingAcks::Delivery& delivery) {
  if (gaps_ && !delivery.failure) {
    delivery.deliveries == 1 ? gaps_->note_position(delivery.position)
                             : gaps_->note_redelivery(delivery.position);
  }
}

bool Consumer::watch(SourceEmit<Record>& emit) {
  if (stranded_) {
    report(emit, stranded_->take_recent(*pending_));
  }
  if (Clock::now() >= next_gap_report_) {
    report_gaps(emit);
  }
  if (const auto refusal = pending_->take_refusal()) {
    refused_ = true;
    if (std::exchange(last_refusal_, *refusal) != *refusal) {
      emit.log(std::format("the server has refused a pull from {}: {}", name(), *refusal));
    }
  }
  const bool idle = pending_->empty();
  if (!is_stale(idle) || !link_.is_up()) {
    return true;
  }
  try {
    refresh(emit);
    return !idle || should_continue(emit);
  } catch (const RequestError& error) {
    emit.log(error.what());
    return true;
  }
}

// A pull is refused when the consumer has gone or its limits have changed, among other causes.
bool Consumer::is_stale(bool idle) const {
  const Duration age = Clock::now() - last_refresh_;
  return (refused_ && age >= 250ms) || (idle && age >= (options_.until_empty ? 50ms : 2000ms));
}

void Consumer::refresh(SourceEmit<Record>& emit) {
  last_refresh_ = Clock::now();
  refused_ = false;
  if (gaps_) {
    stream_ = jetstream_.find_stream().value_or(stream_);
  }
  if (const auto found = jetstream_.find_consumer(options_.consumer)) {
    check_fit_for_reading(jetstream_.edge(), stream_, options_.consumer, *found);
    adopt(*found);
    return;
  }
  if (!jetstream_.find_stream()) {
    emit.error(stream_vanished(link_.edge()));
  } else if (stream_.retention == "interest" && !options_.edge.allow_discard) {
    emit.error(std::format(
        "{} vanished during the run, and an interest stream keeps nothing for it", name()));
  }
  report_gaps(emit);
  open();
  adopt(info_);
  emit.log(std::format("the consumer '{}' was gone, and has been made again", options_.consumer));
}

// For a source that holds no messages. It also waits for the messages that other copies hold, in
// case one of those copies dies.
bool Consumer::should_continue(SourceEmit<Record>& emit) {
  if (stranded_) {
    report(emit, stranded_->take_recent(*pending_));
    report(emit, stranded_->search(stream_, info_));
  }
  const std::uint64_t given_up = pending_->given_up();
  if (info_.undelivered > 0 && info_.max_ack_pending > 0 &&
      std::min(given_up, info_.unacknowledged) >= info_.max_ack_pending) {
    emit.error(std::format(
        "failed messages fill the max_ack_pending of {}, so {} more cannot come; give `failed` a "
        "reader",
        name(), info_.undelivered));
    return false;
  }
  return !options_.until_empty || info_.undelivered > 0 || info_.unacknowledged > given_up;
}

void Consumer::end(SourceEmit<Record>& emit, bool stopped) {
  if (stopped && options_.until_empty) {
    std::optional<ConsumerInfo> found;
    try {
      found = link_.is_connected() ? jetstream_.find_consumer(options_.consumer) : std::nullopt;
    } catch (const RequestError& error) {
      emit.log(error.what());
    }
    if (!found) {
      emit.unread(std::format("what is left for {}", name()));
    } else if (const std::uint64_t left = found->undelivered + found->unacknowledged; left > 0) {
      emit.unread(std::format("{} for {}", counted(left, "message"), name()));
    }
  }
  if (stranded_) {
    report(emit, stranded_->take_recent(*pending_));
  }
  report_gaps(emit);
}

void Consumer::report_gaps(SourceEmit<Record>& emit) {
  if (const std::uint64_t missing = gaps_ ? gaps_->take_missing() : 0) {
    next_gap_report_ = after(10s);
    emit.error(
        std::format("the stream '{}' has discarded at least {} {}; change that, or set "
                    "`allow_discard: true`",
                    link_.edge().stream, counted(missing, "unread message"),
                    discard_rule(stream_).value_or("by its former limits")));
  }
}

std::string Consumer::name() const {
  return std::format("the consumer '{}' of the stream '{}'", options_.consumer,
                     link_.edge().stream);
}

}  // namespace seda::nats
