#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace seda::monitor {

struct Address {
  // Takes `PORT`, `HOST:PORT` or `[IPV6]:PORT`. Throws std::invalid_argument.
  static Address parse(std::string_view text);

  [[nodiscard]] std::string text() const;

  std::string host = "127.0.0.1";
  std::uint16_t port = 0;  // Listening on 0 takes any free port.
};

}  // namespace seda::monitor
