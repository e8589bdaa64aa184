#include "setup.hpp"

#include <algorithm>
#include <format>

#include "names.hpp"
#include "seda/stages/text.hpp"

namespace seda::nats {
namespace {

// Another copy may make the same thing between the two calls. The server has several ways to refuse
// the loser of that race, so any error leads to a second look.
auto find_or_make(const auto& find, const auto& make) {
  if (const auto found = find()) {
    return *found;
  }
  try {
    return make();
  } catch (const RequestError&) {
    if (const auto found = find()) {
      return *found;
    }
    throw;
  }
}

std::optional<std::string> flaw_of(const ConsumerInfo& consumer, const StreamInfo& stream,
                                   const std::string& subject) {
  if (consumer.pushes || !consumer.acknowledged_one_by_one) {
    return "must be one that is pulled, with explicit acknowledgements";
  }
  if (consumer.headers_only) {
    return "has headers_only, so it would deliver no records";
  }
  if (consumer.has_priority_groups) {
    return "has priority_groups, which seda does not join";
  }
  const auto& subjects = consumer.filters.empty() ? stream.subjects : consumer.filters;
  if (!subject.empty() && subjects != std::vector{subject}) {
    return std::format("is not for the subject '{}'", subject);
  }
  return std::nullopt;
}

bool has_consumer_for_subject(JetStream& jetstream, const StreamInfo& stream) {
  if (stream.consumers == 0 || stream.changes_subjects) {
    return stream.consumers > 0;
  }
  const auto takes_subject = [&](const ConsumerInfo& consumer) {
    return consumer.filters.empty() ||
           std::ranges::any_of(consumer.filters, [&](const std::string& filter) {
             return matches(filter, jetstream.edge().subject);
           });
  };
  try {
    return std::ranges::any_of(jetstream.list_consumers(), takes_subject);
  } catch (const RequestError&) {
    return true;  // There are some, and this user may not be allowed to see them.
  }
}

}  // namespace

StreamInfo open_stream(JetStream& jetstream) {
  const Edge& edge = jetstream.edge();
  StreamInfo stream = find_or_make([&] { return jetstream.find_stream(); },
                                   [&] { return jetstream.make_stream(); });
  if (!edge.subject.empty() && !jetstream.stream_takes(edge.subject)) {
    throw std::runtime_error{
        std::format("the stream '{}' does not take the subject '{}'", edge.stream, edge.subject)};
  }
  return stream;
}

ConsumerInfo open_consumer(JetStream& jetstream, const StreamInfo& stream, const std::string& name,
                           Duration ack_wait) {
  ConsumerInfo consumer = find_or_make([&] { return jetstream.find_consumer(name); },
                                       [&] { return jetstream.make_consumer(name, ack_wait); });
  check_fit_for_reading(jetstream.edge(), stream, name, consumer);
  return consumer;
}

void check_fit_for_reading(const Edge& edge, const StreamInfo& stream, const std::string& name,
                           const ConsumerInfo& consumer) {
  if (const auto flaw = flaw_of(consumer, stream, edge.subject)) {
    throw std::runtime_error{std::format("the consumer '{}' {}; name another", name, *flaw)};
  }
}

std::string stream_vanished(const Edge& edge) {
  return std::format("the stream '{}' vanished during the run, with any messages that were unread",
                     edge.stream);
}

std::optional<std::string> discard_rule(const StreamInfo& stream) {
  if (stream.max_age > Duration{}) {
    return std::format("after its max_age of {}", to_text(stream.max_age));
  }
  if (stream.max_messages_per_subject > 0 && !stream.refuses_when_subject_is_full) {
    return std::format("beyond its max_msgs_per_subject of {}", stream.max_messages_per_subject);
  }
  if (stream.max_messages > 0 && !stream.refuses_when_full) {
    return std::format("beyond its max_msgs of {}, with `discard: old`", stream.max_messages);
  }
  if (stream.max_bytes > 0 && !stream.refuses_when_full) {
    return std::format("beyond its max_bytes of {}, with `discard: old`", stream.max_bytes);
  }
  return std::nullopt;
}

void check_fit_for_publishing(JetStream& jetstream, const StreamInfo& stream) {
  const Edge& edge = jetstream.edge();
  if (!stream.acknowledges) {
    throw std::runtime_error{std::format(
        "the stream '{}' has no_ack, so it would never say what it has stored", edge.stream)};
  }
  if (edge.allow_discard) {
    return;
  }
  std::optional<std::string> rule = discard_rule(stream);
  if (!rule && stream.retention == "interest" && !has_consumer_for_subject(jetstream, stream)) {
    rule = std::format("at once, since it has `retention: interest` and no consumer for '{}'",
                       edge.subject);
  }
  if (rule) {
    throw std::runtime_error{std::format(
        "the stream '{}' discards unread messages {}; change that, or set `allow_discard: true`",
        edge.stream, *rule)};
  }
}

bool takes_everything(const ConsumerInfo& consumer, const StreamInfo& stream) {
  const bool filtered = !consumer.filters.empty() && consumer.filters != stream.subjects &&
                        consumer.filters.front() != ">";
  return !filtered && !consumer.skips_messages;
}

}  // namespace seda::nats
