#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace seda::scheduler {

// The folders of the process's cgroup and its ancestors, for one v1 controller and for v2.
std::vector<std::filesystem::path> cgroup_folders(const std::filesystem::path& root,
                                                  const std::string& controller);

}  // namespace seda::scheduler
