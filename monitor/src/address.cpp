#include "seda/monitor/address.hpp"

#include <charconv>
#include <format>
#include <stdexcept>

namespace seda::monitor {

Address Address::parse(std::string_view text) {
  Address address;
  const std::size_t colon = text.rfind(':');
  const std::string_view port = text.substr(colon + 1);
  const std::string_view host = colon == std::string_view::npos ? "" : text.substr(0, colon);
  const bool bracketed = host.size() > 2 && host.starts_with('[') && host.ends_with(']');
  const auto [end, error] = std::from_chars(port.begin(), port.end(), address.port);
  if (error != std::errc{} || end != port.end() ||
      (!bracketed && host.find_first_of(":/[]") != std::string_view::npos)) {
    throw std::invalid_argument{
        std::format("expected PORT or HOST:PORT, with a port up to 65535, found '{}'", text)};
  }
  if (!host.empty()) {
    address.host = bracketed ? host.substr(1, host.size() - 2) : host;
  }
  return address;
}

std::string Address::text() const {
  return !host.contains(':') ? std::format("{}:{}", host, port)
                             : std::format("[{}]:{}", host, port);
}

}  // namespace seda::monitor
