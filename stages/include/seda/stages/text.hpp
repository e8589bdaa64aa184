#pragma once

#include <exception>
#include <string>
#include <string_view>

#include "seda/scheduler/time/clock.hpp"

namespace seda {

// `text` with each control character spelled out, as in `\x1b`, so that it is safe to show on a
// terminal and stays on one line of a log.
std::string printable(std::string_view text, std::string_view allowed_controls = {});

// What was thrown, in words.
std::string describe(const std::exception_ptr& error);

// Such as "250ms" or "1.5s".
std::string to_text(Duration duration);

}  // namespace seda
