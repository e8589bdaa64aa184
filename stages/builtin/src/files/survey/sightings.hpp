#pragma once

#include <deque>
#include <map>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "sighting.hpp"

namespace seda::builtin {

// The files that one survey has come upon, each once. A sighting stays where it is in memory.
class Sightings {
 public:
  // Starts with the matches. With `links_are_files`, each hard link counts as a file of its own.
  Sightings(const std::vector<std::string>& patterns, bool links_are_files);

  // The file at `path`, or null.
  Sighting* look(const std::string& path);

  // Whether nothing could be seen at `path` because of an error.
  [[nodiscard]] bool is_hidden(const std::string& path) const { return hidden_.contains(path); }

  // The paths of the files in a folder that have not been looked at.
  std::vector<std::string> unseen_in(const std::string& folder);

  // Those that have no owner, the matches first and in their order.
  [[nodiscard]] std::vector<Sighting*> unowned();

  [[nodiscard]] bool has_matches() const { return !all_.empty() && all_.front().is_match; }

  std::set<std::string> problems;  // With matches that could not be looked at.
  std::set<std::string> folders;   // Where a change could matter.

 private:
  Sighting* add(const std::string& path, bool is_match);

  const bool links_are_files_;
  std::deque<Sighting> all_;
  std::unordered_map<std::string, Sighting*> by_path_;
  std::map<std::pair<std::uint64_t, FileId>, Sighting*> by_device_and_id_;
  std::set<std::string> hidden_;
};

}  // namespace seda::builtin
