#pragma once

// Opens streams and consumers, and judges whether their settings keep messages safe.

#include <optional>
#include <string>

#include "jetstream.hpp"

namespace seda::nats {

// Each makes what is missing, and leaves what exists as it is. Each throws RequestError, or
// std::runtime_error if what exists is not fit for the edge.
StreamInfo open_stream(JetStream& jetstream);
ConsumerInfo open_consumer(JetStream& jetstream, const StreamInfo& stream, const std::string& name,
                           Duration ack_wait);

// Throws std::runtime_error unless the consumer gives whole messages of the edge's subject.
void check_fit_for_reading(const Edge& edge, const StreamInfo& stream, const std::string& name,
                           const ConsumerInfo& consumer);

// The error for a stream that was deleted during the run.
std::string stream_vanished(const Edge& edge);

// The setting by which the stream discards unread messages, in words, if it has one.
std::optional<std::string> discard_rule(const StreamInfo& stream);

// Throws std::runtime_error if what is published to the edge's subject could be lost.
void check_fit_for_publishing(JetStream& jetstream, const StreamInfo& stream);

// Whether the consumer delivers every message that the stream holds.
bool takes_everything(const ConsumerInfo& consumer, const StreamInfo& stream);

}  // namespace seda::nats
