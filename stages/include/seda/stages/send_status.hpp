#pragma once

#include <cstdint>

namespace seda {

// Unless an event was accepted, it is still the caller's, untouched.
enum class SendStatus : std::uint8_t { accepted, full, closed };

}  // namespace seda
