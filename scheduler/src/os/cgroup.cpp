#include "cgroup.hpp"

#include <fstream>

namespace seda::scheduler {

namespace fs = std::filesystem;

std::vector<fs::path> cgroup_folders(const fs::path& root, const std::string& controller) {
  std::vector<fs::path> folders;
  std::ifstream groups{root / "proc/self/cgroup"};
  // Each line reads "ID:CONTROLLERS:PATH", with no controllers for v2.
  for (std::string id, controllers, path; std::getline(groups, id, ':') &&
                                          std::getline(groups, controllers, ':') &&
                                          std::getline(groups, path);) {
    if (!controllers.empty() && !(',' + controllers + ',').contains(',' + controller + ',')) {
      continue;
    }
    // A container sees its own group at the mount point, so that is listed too.
    folders.push_back(root / "sys/fs/cgroup" / controllers);
    for (const fs::path& name : fs::path{path}.relative_path()) {
      folders.push_back(folders.back() / name);
    }
  }
  return folders;
}

}  // namespace seda::scheduler
