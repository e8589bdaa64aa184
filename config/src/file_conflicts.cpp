#include "file_conflicts.hpp"

#include <fmt/core.h>
#include <fnmatch.h>

#include <algorithm>
#include <filesystem>

#include "seda/builtin/descriptor.hpp"
#include "seda/builtin/read.hpp"

namespace seda::config {
namespace {

namespace fs = std::filesystem;

// The file behind a path, even if that is a standard stream or does not exist yet.
fs::path resolve(const std::string& path, bool written) {
  const char* const stream = written ? "/dev/stdout" : "/dev/stdin";
  std::error_code ignored;
  return fs::weakly_canonical(fs::absolute(path == "-" ? stream : path, ignored), ignored);
}

std::vector<std::string> files_of(const FileUse& use) {
  try {
    return use.written ? std::vector{use.path} : builtin::find_inputs(use.path);
  } catch (const std::runtime_error&) {
    return {use.path};  // That it is missing is said when the run starts.
  }
}

}  // namespace

bool would_disturb(const std::string& path, const FileUse& use) {
  std::error_code ignored;
  const fs::path target = resolve(path, true);
  if (target.empty() || fs::is_other(target, ignored) ||
      (use.written && builtin::is_standard_stream(path) && builtin::is_standard_stream(use.path))) {
    return false;
  }
  const fs::path pattern = resolve(use.path, use.written);
  if (!use.written && ::fnmatch(pattern.c_str(), target.c_str(), FNM_PATHNAME | FNM_PERIOD) == 0) {
    return true;
  }
  return std::ranges::any_of(files_of(use), [&](const std::string& file) {
    const fs::path other = resolve(file, use.written);
    return other == target || fs::equivalent(other, target, ignored);
  });
}

void check_file_conflicts(const std::vector<FileUse>& files, Problems& problems) {
  const auto reads_standard_input = [](const FileUse& use) {
    return !use.written && use.path == "-";
  };
  for (auto use = files.begin(); use != files.end(); ++use) {
    if (reads_standard_input(*use) && std::any_of(files.begin(), use, reads_standard_input)) {
      problems.add(use->mark, "standard input is read twice");
    }
    for (auto other = files.begin(); use->written && other != files.end(); ++other) {
      if ((!other->written || other < use) && would_disturb(use->path, *other)) {
        problems.add(use->mark,
                     fmt::format("cannot write '{}': the same pipeline {} it, as '{}'", use->path,
                                 other->written ? "already writes" : "reads", other->path));
      }
    }
  }
}

}  // namespace seda::config
