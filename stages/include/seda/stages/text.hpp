#pragma once

#include <string>
#include <string_view>

namespace seda {

// `text` with each control character spelled out, as in `\x1b`, so that it is safe to show on a
// terminal and stays on one line of a log.
std::string printable(std::string_view text, std::string_view allowed_controls = {});

}  // namespace seda
