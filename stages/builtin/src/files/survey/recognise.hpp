#pragma once

// Tells, by its content, which known text a file holds.

#include <cstdint>
#include <map>
#include <stop_token>
#include <string>
#include <vector>

#include "sightings.hpp"

namespace seda::builtin {

// Looks for texts that are no longer where they were. Not thread-safe.
class Recogniser {
 public:
  enum class Evidence : std::uint8_t {
    // The file has the text's first bytes and those before its mark, or if no line has been read,
    // its length.
    strong,
    weak,  // It has only the first bytes, as a copy does that ends too soon.
  };

  struct Match {
    TrackedFile* file;
    Content content;
  };

  Recogniser(const std::vector<TrackedFile*>& sought, Evidence evidence, Sightings& sightings,
             std::stop_token stop);

  // The sought text that the file holds; of several, the one that has been read furthest. Each text
  // is found once. Throws std::runtime_error if the file cannot be read.
  std::optional<Match> recognise(const Sighting& sighting);

 private:
  struct Sought {
    TrackedFile* file;  // Null once it has been found.
    TextMark mark;
    bool was_truncated;  // Its file is still there, with something else in it.
  };

  std::vector<Sought*> candidates_for(const Sighting& sighting, const Content& content);
  bool is_in(const Sought& sought, Content& content) const;
  Sought* furthest_in(const std::vector<Sought*>& candidates, Content& content) const;
  static Sought* with_shorter_copy(const std::vector<Sought*>& candidates, const Sighting& sighting,
                                   const TextMark& end);

  const Evidence evidence_;
  std::vector<Sought> sought_;
  std::map<std::string, Sought*> by_path_;
  std::stop_token stop_;
};

}  // namespace seda::builtin
