#include "seda/scheduler/os/memory.hpp"

#include <pthread.h>
#include <sys/resource.h>

#include <algorithm>
#include <fstream>
#include <limits>
#include <string>
#include <utility>

#include "cgroup.hpp"

namespace seda::scheduler {
namespace {

// The value of `key`, in bytes, from a file of lines such as "MemTotal: 1024 kB". 0 if missing.
double bytes_in(const std::filesystem::path& path, const std::string& key) {
  std::ifstream file{path};
  double kibibytes = 0;
  for (std::string word; file >> word && (word != key || !(file >> kibibytes));) {
    file.ignore(std::numeric_limits<std::streamsize>::max(), '\n');
  }
  return kibibytes * 1024;
}

double stack_bytes() {
  pthread_attr_t defaults;
  std::size_t bytes = 0;
  ::pthread_attr_init(&defaults);
  ::pthread_attr_getstacksize(&defaults, &bytes);
  ::pthread_attr_destroy(&defaults);
  return static_cast<double>(bytes);
}

}  // namespace

bool memory_is_short(const std::filesystem::path& root) {
  const double available = bytes_in(root / "proc/meminfo", "MemAvailable:");
  if (available > 0 && available < bytes_in(root / "proc/meminfo", "MemTotal:") / 20) {
    return true;
  }
  // The cgroup's own usage figure is not used: it includes cached files, which the kernel can drop.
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

std::size_t threads_that_fit(const std::filesystem::path& root) {
  double count = std::numeric_limits<int>::max();
  for (const auto& [resource, key] : {std::pair{RLIMIT_DATA, "VmData:"}, {RLIMIT_AS, "VmSize:"}}) {
    if (rlimit limit{}; ::getrlimit(resource, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY) {
      const double spare =
          (0.75 * static_cast<double>(limit.rlim_cur)) - bytes_in(root / "proc/self/status", key);
      count = std::clamp(spare / stack_bytes(), 0.0, count);
    }
  }
  return static_cast<std::size_t>(count);
}

}  // namespace seda::scheduler
