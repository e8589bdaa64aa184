#pragma once

#include <cstdint>
#include <format>
#include <string>
#include <string_view>

namespace seda {

// Such as "1 event" or "2 events".
inline std::string counted(std::uint64_t count, std::string_view noun) {
  return std::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

}  // namespace seda
