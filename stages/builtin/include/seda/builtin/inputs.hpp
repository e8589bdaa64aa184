#pragma once

// The files that paths and globs stand for. A file whose name only looks like a glob is taken as it
// is, and the matches of a glob are sorted.

#include <set>
#include <string>
#include <vector>

namespace seda::builtin {

struct Inputs {
  std::vector<std::string> files;  // Some may be unreadable, or be the same file by two paths.
  std::set<std::string> problems;  // A message for each folder that could not be searched.
  std::set<std::string>
      folders;  // Where a new match could appear. Each ends in a slash or is empty.
};

// The files that match now. Throws std::invalid_argument if a glob has too many alternatives.
Inputs find_inputs(const std::vector<std::string>& patterns);

// Throws std::runtime_error if a pattern matches nothing, which is taken for a mistake, or if none
// of the files can be read.
void check_inputs(const std::vector<std::string>& patterns);

// Whether `pattern` would match a file at `path`. It looks at no file.
bool pattern_matches(const std::string& pattern, const std::string& path);

}  // namespace seda::builtin
