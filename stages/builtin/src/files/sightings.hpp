#pragma once

#include <deque>
#include <map>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "tracked_file.hpp"

namespace seda::builtin {

// A file that a survey has come upon.
struct Sighting {
  std::string path;
  FileStatus status;
  bool is_match = false;         // The paths of the `read` lead to it. Else it is only a neighbour.
  TrackedFile* owner = nullptr;  // The known text that it holds.
};

// The files that one survey has come upon, each once. A sighting stays where it is in memory.
class Sightings {
 public:
  // Starts with the matches. With `links_are_files`, each hard link counts as a file of its own.
  Sightings(const std::vector<std::string>& patterns, bool links_are_files);

  // The file at `path`, or null.
  Sighting* look(const std::string& path);

  // Whether nothing could be seen at `path` because of an error.
  [[nodiscard]] bool is_hidden(const std::string& path) const { return hidden_.contains(path); }

  // Looks at each file of the folder whose path is `wanted`. False if the folder cannot be listed.
  bool look_in(const std::string& folder, const auto& wanted) {
    const std::optional<std::vector<std::string>> paths = unseen_in(folder);
    for (const std::string& path : paths.value_or(std::vector<std::string>{})) {
      if (wanted(path)) {
        look(path);
      }
    }
    return paths.has_value();
  }

  // Those that have no owner, the matches first and in their order.
  [[nodiscard]] std::vector<Sighting*> unowned();

  [[nodiscard]] bool has_matches() const { return !all_.empty() && all_.front().is_match; }

  std::set<std::string> problems;  // With matches that could not be looked at.
  std::set<std::string> folders;   // Where a change could matter.

 private:
  Sighting* add(const std::string& path, bool is_match);
  std::optional<std::vector<std::string>> unseen_in(const std::string& folder);

  const bool links_are_files_;
  std::deque<Sighting> all_;
  std::unordered_map<std::string, Sighting*> by_path_;
  std::map<std::pair<std::uint64_t, std::uint64_t>, Sighting*> by_inode_;
  std::set<std::string> hidden_;
};

// Where `path` leads if it is a link, and else `path`.
std::string target_of(const std::string& path);

}  // namespace seda::builtin
