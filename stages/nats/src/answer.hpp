#pragma once

#include <cstdint>
#include <string>

#include "message.hpp"

namespace seda::nats {

// What a reply to a published message says.
struct Answer {
  enum class Kind : std::uint8_t {
    stored,
    refused,    // Sending the message again would not help.
    later,      // The stream is full or busy, or its cluster is not ready.
    no_stream,  // The server may be starting, or may have lost the stream.
    foreign,    // Another program listens to the subject, and has replied.
  };

  static Answer in(const Message& reply);

  Kind kind;
  std::string reason{};
};

}  // namespace seda::nats
