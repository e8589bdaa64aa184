#pragma once

#include <filesystem>

namespace seda::scheduler {

// Whether less than a twentieth of the machine's memory is available, or this process holds more
// than nine tenths of what its cgroup allows. `root` stands for the root of the file system.
bool memory_is_short(const std::filesystem::path& root = "/");

}  // namespace seda::scheduler
