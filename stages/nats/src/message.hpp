#pragma once

#include <nats/nats.h>

#include <cstdint>
#include <memory>
#include <string_view>

namespace seda::nats {

template <auto Destroy>
struct Destroyer {
  void operator()(auto* object) const { Destroy(object); }
};

// An object of nats.c.
template <class T, auto Destroy>
using Owned = std::unique_ptr<T, Destroyer<Destroy>>;

using Message = Owned<natsMsg, natsMsg_Destroy>;

inline std::string_view payload_of(const Message& message) {
  return {natsMsg_GetData(message.get()),
          static_cast<std::size_t>(natsMsg_GetDataLength(message.get()))};
}

// What the server counts against the `max_bytes` of a pull: subject, reply, headers and payload.
std::int64_t size_of(const Message& message);

// The number that ends the message's subject, or 0.
std::uint64_t number_of(const Message& message);

// The server's own messages have a status, with a code as in HTTP. For others the code is 0.
struct Status {
  static constexpr int no_responders = 503;

  int code = 0;
  std::string_view description;
};

Status status_of(const Message& message);

// The number at the start of `text`, or 0.
std::uint64_t to_number(std::string_view text);

}  // namespace seda::nats
