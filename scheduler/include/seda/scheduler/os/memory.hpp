#pragma once

#include <cstddef>
#include <filesystem>

namespace seda::scheduler {

// Whether less than a twentieth of the machine's memory is available, or this process holds more
// than nine tenths of what its cgroup allows. `root` stands for the root of the file system.
bool memory_is_short(const std::filesystem::path& root = "/");

// How many more threads can start before the process has used three quarters of its RLIMIT_DATA or
// RLIMIT_AS. Both limits count a whole stack, however little of it is touched.
std::size_t threads_that_fit(const std::filesystem::path& root = "/");

}  // namespace seda::scheduler
