#pragma once

// A process that is killed inside a write leaves part of a line behind. To tell such a torn line
// from another program's last line, a run notes each write beforehand in an extended attribute of
// the file. On a file system that has no such attributes, no line counts as torn.

#include <cstdint>
#include <string_view>

#include "seda/builtin/descriptor.hpp"

namespace seda::builtin {

void note_write_intent(const Descriptor& file, std::uint64_t offset, std::string_view bytes);
void clear_write_intent(const Descriptor& file);

// Whether the file, which is open for reading, ends inside the write that was last noted.
bool ends_inside_intended_write(const Descriptor& file);

}  // namespace seda::builtin
