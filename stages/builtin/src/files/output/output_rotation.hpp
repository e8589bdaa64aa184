#pragma once

// How a writer keeps out of the way of logrotate and its like.

#include <cstddef>
#include <string>
#include <string_view>

#include "seda/builtin/descriptor.hpp"

namespace seda::builtin {

// Opens `path` for appending, once it no longer leads to the file that was open. Makes the file and
// its folders if nobody else does.
Descriptor open_after_rotation(const std::string& path);

// For a file that was renamed or deleted at about the time when `lines` were written to it. Returns
// how many of those bytes survive, in the file or in a compressed copy of it, in whole lines.
std::size_t bytes_that_survive_rotation(const Descriptor& file, std::string_view lines);

}  // namespace seda::builtin
