#include "stranded.hpp"

#include <algorithm>
#include <format>
#include <ranges>
#include <thread>

#include "seda/builtin/record.hpp"

namespace seda::nats {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t most_searched = 1000;

std::optional<std::uint64_t> sequence_in(const Message& advisory) try {
  return to_number(Record::from_json(payload_of(advisory)).at("stream_seq").text());
} catch (const std::logic_error&) {
  return std::nullopt;
}

// Such as "3, 7-9", for sorted sequences.
std::string as_ranges(const std::vector<std::uint64_t>& sequences) {
  const auto adjacent = [](std::uint64_t a, std::uint64_t b) { return a + 1 == b; };
  std::string text;
  for (const auto run : sequences | std::views::chunk_by(adjacent)) {
    text += std::format("{}{}", text.empty() ? "" : ", ", run.front());
    text += run.size() > 1 ? std::format("-{}", run.back()) : "";
  }
  return text;
}

}  // namespace

StrandedMessages::StrandedMessages(Link& link, JetStream& jetstream, std::string consumer)
    : jetstream_{jetstream},
      consumer_{std::move(consumer)},
      advisory_subject_{std::format("$JS.EVENT.ADVISORY.CONSUMER.MAX_DELIVERIES.{}.{}",
                                    link.edge().stream, consumer_)},
      advisories_{link, advisory_subject_} {
  link.mark_optional(advisory_subject_);
}

// After an outage, the server may send an advisory for a message that this source still holds. Such
// a message is not stranded yet.
std::optional<std::string> StrandedMessages::take_recent(PendingAcks& pending) {
  std::vector<std::uint64_t> sequences = pending.take_stranded();
  for (const Message& advisory : advisories_.take(0, Clock::now())) {
    if (const auto sequence = sequence_in(advisory); sequence && !pending.holds(*sequence)) {
      sequences.push_back(*sequence);
    }
  }
  return name(std::move(sequences));
}

std::optional<std::string> StrandedMessages::search(const StreamInfo& stream,
                                                    const ConsumerInfo& consumer) {
  if (consumer.unacknowledged > 0) {
    return std::nullopt;  // Messages in progress would look stranded.
  }
  if (stream.retention == "workqueue") {
    try {
      if (!std::ranges::includes(named_, left_in_stream(consumer))) {
        std::this_thread::sleep_for(250ms);  // The server deletes a message a moment after its ack.
      }
      std::vector<std::uint64_t> left = left_in_stream(consumer);
      searched_ = left.size() < most_searched ? consumer.delivered.stream : left.back();
      return name(std::move(left));
    } catch (const RequestError&) {  // NOLINT(bugprone-empty-catch): they can still be counted.
    }
  }
  if (consumer.redelivered <= std::max<std::uint64_t>(named_.size(), counted_)) {
    return std::nullopt;
  }
  counted_ = consumer.redelivered;
  return describe(std::format("{} in all", counted_));
}

// The sorted sequences of the messages that have been delivered and are still in the stream.
std::vector<std::uint64_t> StrandedMessages::left_in_stream(const ConsumerInfo& consumer) {
  std::vector<std::uint64_t> left;
  const std::uint64_t last = consumer.delivered.stream;
  for (const std::string& filter :
       consumer.filters.empty() ? std::vector<std::string>{">"} : consumer.filters) {
    for (std::uint64_t from = searched_ + 1; from <= last && left.size() < most_searched;) {
      const std::uint64_t found = jetstream_.find_message(from, filter).value_or(last + 1);
      if (found <= last) {
        left.push_back(found);
      }
      from = std::max(from, found) + 1;
    }
  }
  std::ranges::sort(left);
  return left;
}

std::optional<std::string> StrandedMessages::name(std::vector<std::uint64_t> sequences) {
  std::erase_if(sequences, [&](std::uint64_t sequence) { return !named_.insert(sequence).second; });
  if (sequences.empty()) {
    return std::nullopt;
  }
  std::ranges::sort(sequences);
  return describe("sequence " + as_ranges(sequences));
}

std::string StrandedMessages::describe(std::string_view which) const {
  return std::format(
      "messages of the stream '{}' have used up the max_deliver of the consumer '{}', and will not "
      "come again unless it is made anew: {}",
      jetstream_.edge().stream, consumer_, which);
}

}  // namespace seda::nats
