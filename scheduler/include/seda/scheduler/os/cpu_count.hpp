#pragma once

#include <filesystem>
#include <optional>

namespace seda::scheduler {

// The cores on which this thread may run.
int cores_in_affinity_mask();

// The cores that this thread can use: its affinity mask, capped by the process's cgroup quota.
double usable_cores();

// The tightest CPU quota, in cores, on the process's cgroup (v1 or v2) and its ancestors.
// `root` stands for the root of the file system.
std::optional<double> cgroup_cpu_quota(const std::filesystem::path& root = "/");

}  // namespace seda::scheduler
