#pragma once

#include <cstdint>
#include <string>

namespace seda::nats {

// A stream on a NATS server with JetStream, and how to reach it. Empty options are not used.
struct Edge {
  std::string url = "nats://127.0.0.1:4222";  // Or several, with commas.
  std::string stream{};                       // By default it is named after the subject.
  // By default Out uses the name of the stream, and In takes every subject of the stream.
  std::string subject{};

  // A missing stream is created as a work queue on disk, which is full at this many messages.
  std::int64_t max_messages = 1'000'000;

  std::string user{};
  std::string password{};
  std::string token{};
  std::string credentials{};  // A .creds file.

  bool tls = false;  // Implied by each of the next three options, and by a `tls://` URL.
  std::string ca{};
  std::string certificate{};
  std::string private_key{};

  // Whether the stream may discard unread messages, as one with `max_age` does. If not, Out refuses
  // such a stream, and In fails the run when it finds that messages were discarded.
  bool allow_discard = false;
};

}  // namespace seda::nats
