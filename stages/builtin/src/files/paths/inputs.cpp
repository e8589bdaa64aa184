#include "seda/builtin/inputs.hpp"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <format>
#include <stdexcept>

#include "folder.hpp"
#include "glob.hpp"

namespace seda::builtin {
namespace {

bool is_glob(const std::string& pattern) {
  return pattern.find_first_of("*?[{") != std::string::npos && ::access(pattern.c_str(), F_OK) != 0;
}

void add_path(const std::string& path, Inputs& inputs) {
  inputs.folders.emplace(folder_of(path));
  const auto entry = find_entry(path);
  if (!entry) {
    inputs.problems.insert(entry.error());
  } else if (*entry && (*entry)->is_folder) {
    inputs.problems.insert(cannot_read(path, EISDIR));
  } else if (*entry) {
    inputs.files.push_back(path);
  }
}

}  // namespace

Inputs find_inputs(const std::vector<std::string>& patterns) {
  Inputs inputs;
  for (const std::string& pattern : patterns) {
    if (pattern == "-") {
      inputs.files.push_back(pattern);
    } else if (is_glob(pattern)) {
      for (const std::string& alternative : expand_braces(pattern)) {
        add_matches(alternative, inputs);
      }
    } else {
      add_path(pattern, inputs);
    }
  }
  return inputs;
}

void check_inputs(const std::vector<std::string>& patterns) {
  std::set<std::string> problems;
  bool one_is_readable = false;
  for (const std::string& pattern : patterns) {
    Inputs inputs = find_inputs({pattern});
    if (inputs.files.empty() && inputs.problems.empty()) {
      throw std::runtime_error{is_glob(pattern)
                                   ? std::format("cannot read '{}': no file matches", pattern)
                                   : cannot_read(pattern, ENOENT)};
    }
    problems.merge(inputs.problems);
    for (auto file = inputs.files.begin(); !one_is_readable && file != inputs.files.end(); ++file) {
      one_is_readable = *file == "-" || ::access(file->c_str(), R_OK) == 0;
      if (!one_is_readable) {
        problems.insert(cannot_read(*file, errno));
      }
    }
  }
  if (!one_is_readable && !problems.empty()) {
    throw std::runtime_error{*problems.begin()};
  }
}

bool pattern_matches(const std::string& pattern, const std::string& path) {
  if (pattern.find_first_of("*?[{\\") == std::string::npos) {
    return pattern == path;
  }
  return std::ranges::any_of(expand_braces(pattern), [&](const std::string& alternative) {
    return would_match(alternative, path);
  });
}

}  // namespace seda::builtin
