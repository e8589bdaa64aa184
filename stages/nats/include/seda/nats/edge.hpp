#pragma once

#include <cstdint>
#include <string>

namespace seda::nats {

// A stream on a NATS server with JetStream, and how to get there. What is empty is not used.
struct Edge {
  std::string url = "nats://127.0.0.1:4222";  // Or several, with commas.
  std::string stream{};                       // By default it is named after the subject.
  std::string
      subject{};  // By default Out uses the name of the stream, and In takes all that it has.

  // A stream that is missing is made as a work queue on disk, which is full at this many.
  std::int64_t max_messages = 1'000'000;

  std::string user{};
  std::string password{};
  std::string token{};
  std::string credentials{};  // A .creds file.

  bool tls = false;  // Each of the next three implies it, as does a `tls://` URL.
  std::string ca{};
  std::string certificate{};
  std::string private_key{};

  // Whether the stream may let unread messages go, as one with `max_age` does. If not, Out refuses
  // such a stream, and In fails the run when it finds that some have gone.
  bool allow_discard = false;
};

}  // namespace seda::nats
