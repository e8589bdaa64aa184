#include "seda/scheduler/os/cpu_count.hpp"

#include <sched.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <thread>

#include "cgroup.hpp"

namespace seda::scheduler {
namespace {

namespace fs = std::filesystem;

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
  for (const fs::path& folder : cgroup_folders(root, "cpu")) {
    if (const auto quota = quota_of(folder)) {
      tightest = std::min(*quota, tightest.value_or(*quota));
    }
  }
  return tightest;
}

int cores_in_affinity_mask() {
  std::array<cpu_set_t, 8> mask{};  // Room for 8,192 cores, the most that Linux supports.
  if (::sched_getaffinity(0, sizeof mask, mask.data()) != 0) {
    return static_cast<int>(std::max(1U, std::thread::hardware_concurrency()));
  }
  return CPU_COUNT_S(sizeof mask, mask.data());
}

double usable_cores() {
  const double cores = cores_in_affinity_mask();
  return std::min(cores, cgroup_cpu_quota().value_or(cores));
}

}  // namespace seda::scheduler
