#pragma once

#include <deque>
#include <map>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "found_file.hpp"

namespace seda::builtin {

// The files that one survey has found, each listed once. Pointers to them stay valid.
class FoundFiles {
 public:
  // Starts with the files that match the patterns. With `links_are_files`, each hard link counts as
  // a file of its own.
  FoundFiles(const std::vector<std::string>& patterns, bool links_are_files);

  // The file at `path`, which is added if it is not yet listed. Null if there is none.
  FoundFile* look(const std::string& path);

  // Whether nothing could be seen at `path` because of an error.
  [[nodiscard]] bool is_hidden(const std::string& path) const { return hidden_.contains(path); }

  // The paths of the files in a folder that have not been looked at.
  std::vector<std::string> unseen_in(const std::string& folder);

  // The files that hold no known text, the matches first and in their order.
  [[nodiscard]] std::vector<FoundFile*> unowned();

  [[nodiscard]] bool has_matches() const { return !all_.empty() && all_.front().is_match; }

  std::set<std::string> problems;  // Errors in looking at the matches.
  std::set<std::string> folders;   // Where a change could matter.

 private:
  FoundFile* add(const std::string& path, bool is_match);

  const bool links_are_files_;
  std::deque<FoundFile> all_;
  std::unordered_map<std::string, FoundFile*> by_path_;
  std::map<std::pair<std::uint64_t, FileId>, FoundFile*> by_device_and_id_;
  std::set<std::string> hidden_;
};

}  // namespace seda::builtin
