#include "seda/scheduler/cpu_count.hpp"

#include <sched.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <string>
#include <thread>

namespace seda::scheduler {
namespace {

namespace fs = std::filesystem;

int cores_in_affinity_mask() {
  std::array<cpu_set_t, 8> mask{};  // Room for 8,192 cores, the most that Linux supports.
  if (::sched_getaffinity(0, sizeof mask, mask.data()) != 0) {
    return static_cast<int>(std::max(1U, std::thread::hardware_concurrency()));
  }
  return CPU_COUNT_S(sizeof mask, mask.data());
}

// An unlimited group has the quota "max" (v2) or -1 (v1).
std::optional<double> quota_of(const fs::path& group) {
  double quota = 0;
  double period = 0;
  if (std::ifstream v2{group / "cpu.max"}) {
    v2 >> quota >> period;
  } else {
    std::ifstream{group / "cpu.cfs_quota_us"} >> quota;
    std::ifstream{group / "cpu.cfs_period_us"} >> period;
  }
  return quota > 0 && period > 0 ? std::optional{quota / period} : std::nullopt;
}

}  // namespace

std::optional<double> cgroup_cpu_quota(const fs::path& root) {
  std::optional<double> tightest;
  std::ifstream groups{root / "proc/self/cgroup"};
  // Each line reads "ID:CONTROLLERS:PATH", with no controllers for v2.
  for (std::string id, controllers, path; std::getline(groups, id, ':') &&
                                          std::getline(groups, controllers, ':') &&
                                          std::getline(groups, path);) {
    if (!controllers.empty() && ("," + controllers + ",").find(",cpu,") == std::string::npos) {
      continue;
    }
    // A container sees its own group at the mount point, which the walk up the path reaches last.
    const fs::path mount = root / "sys/fs/cgroup" / controllers;
    for (fs::path group = fs::path{path}.relative_path();; group = group.parent_path()) {
      if (const auto quota = quota_of(mount / group)) {
        tightest = std::min(*quota, tightest.value_or(*quota));
      }
      if (group.empty()) {
        break;
      }
    }
  }
  return tightest;
}

double usable_cores() {
  const double cores = cores_in_affinity_mask();
  return std::min(cores, cgroup_cpu_quota().value_or(cores));
}

}  // namespace seda::scheduler
