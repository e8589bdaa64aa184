#include "seda/scheduler/memory.hpp"

#include <fstream>
#include <limits>
#include <string>

#include "cgroup.hpp"

namespace seda::scheduler {
namespace {

// From a file of lines such as "MemTotal: 1024 kB". Zero if it is not there.
double bytes_in(const std::filesystem::path& path, const std::string& key) {
  std::ifstream file{path};
  double kibibytes = 0;
  for (std::string word; file >> word && (word != key || !(file >> kibibytes));) {
    file.ignore(std::numeric_limits<std::streamsize>::max(), '\n');
  }
  return kibibytes * 1024;
}

}  // namespace

bool memory_is_short(const std::filesystem::path& root) {
  const double available = bytes_in(root / "proc/meminfo", "MemAvailable:");
  if (available > 0 && available < bytes_in(root / "proc/meminfo", "MemTotal:") / 20) {
    return true;
  }
  // The group's own count includes cached files, which the kernel can drop.
  const double held = bytes_in(root / "proc/self/status", "RssAnon:");
  for (const auto& folder : cgroup_folders(root, "memory")) {
    for (const char* name : {"memory.max", "memory.limit_in_bytes"}) {
      if (double limit = 0; std::ifstream{folder / name} >> limit && held > 0.9 * limit) {
        return true;
      }
    }
  }
  return false;
}

}  // namespace seda::scheduler
