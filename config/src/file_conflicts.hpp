#pragma once

#include <string>
#include <vector>

#include "seda/config/stage_type.hpp"

namespace seda::config {

// Whether writing to `path` would change a regular file that `use` stands for, by any name.
bool would_disturb(const std::string& path, const FileUse& use);

// Refuses a pipeline that writes what it reads, writes one file twice, or reads standard input
// twice.
void check_file_conflicts(const std::vector<FileUse>& files, Problems& problems);

}  // namespace seda::config
