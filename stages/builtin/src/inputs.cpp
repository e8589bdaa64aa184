#include "seda/builtin/inputs.hpp"

#include <glob.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <format>
#include <memory>
#include <set>
#include <stdexcept>

#include "seda/builtin/descriptor.hpp"

namespace seda::builtin {
namespace {

// Folders are left out.
std::vector<std::string> expand_glob(const std::string& pattern) {
  glob_t found{};
  const std::unique_ptr<glob_t, void (*)(glob_t*)> cleanup{&found, ::globfree};
  // NOLINTNEXTLINE(concurrency-mt-unsafe): only its expansion of `~` is unsafe, and that is off.
  ::glob(pattern.c_str(), GLOB_MARK, nullptr, &found);
  std::vector<std::string> files{found.gl_pathv, found.gl_pathv + found.gl_pathc};
  std::erase_if(files, [](const std::string& path) { return path.ends_with('/'); });
  return files;
}

bool is_glob(const std::string& pattern) {
  return pattern.find_first_of("*?[") != std::string::npos && ::access(pattern.c_str(), F_OK) != 0;
}

// Globs may overlap.
std::vector<std::string> each_once(std::vector<std::string> files) {
  std::set<std::string> seen;
  std::erase_if(files, [&](const std::string& file) {
    std::error_code ignored;
    return !seen.insert(std::filesystem::weakly_canonical(file, ignored)).second && !ignored;
  });
  return files;
}

void check_readable(const std::string& file) {
  if (::access(file.c_str(), R_OK) != 0) {
    throw_errno("read", file);
  }
  if (std::filesystem::is_directory(file)) {
    errno = EISDIR;
    throw_errno("read", file);
  }
}

}  // namespace

std::vector<std::string> find_inputs(const std::vector<std::string>& patterns) {
  std::vector<std::string> files;
  for (const std::string& pattern : patterns) {
    std::vector<std::string> found = is_glob(pattern) ? expand_glob(pattern) : std::vector{pattern};
    if (found.empty()) {
      throw std::runtime_error{std::format("cannot read '{}': no file matches", pattern)};
    }
    if (pattern != "-") {
      std::ranges::for_each(found, check_readable);
    }
    std::ranges::move(found, std::back_inserter(files));
  }
  return each_once(std::move(files));
}

std::vector<std::string> find_present_inputs(const std::vector<std::string>& patterns) {
  std::vector<std::string> files;
  for (const std::string& pattern : patterns) {
    if (is_glob(pattern)) {
      std::ranges::move(expand_glob(pattern), std::back_inserter(files));
    } else if (::access(pattern.c_str(), F_OK) == 0) {
      files.push_back(pattern);
    }
  }
  return patterns.size() > 1 ? each_once(std::move(files)) : files;
}

}  // namespace seda::builtin
