#pragma once

#include <cstdint>
#include <map>
#include <stop_token>
#include <string>
#include <vector>

#include "found_files.hpp"

namespace seda::builtin {

// Tells by its content which known text a file holds, among the texts that are no longer where they
// were. Not thread-safe.
class Recogniser {
 public:
  enum class Evidence : std::uint8_t {
    // The file has the text's first bytes and the bytes before its mark. If no line has been read,
    // it must instead be as long as the text.
    strong,
    weak,  // Only the first bytes need match, as in a copy that ends before the mark.
  };

  struct Match {
    TrackedFile* file;
    Content content;
  };

  Recogniser(const std::vector<TrackedFile*>& sought, Evidence evidence, FoundFiles& found_files,
             std::stop_token stop);

  // The sought text that the file holds; of several, the one that has been read furthest. Each text
  // is found once. Throws std::runtime_error if the file cannot be read.
  std::optional<Match> recognise(const FoundFile& found_file);

 private:
  struct Sought {
    TrackedFile* file;  // Null once it has been found.
    TextMark mark;
    bool was_truncated;  // Its file is still there, with something else in it.
  };

  std::vector<Sought*> candidates_for(const FoundFile& found_file, const Content& content);
  bool is_in(const Sought& sought, Content& content) const;
  Sought* furthest_in(const std::vector<Sought*>& candidates, Content& content) const;
  static Sought* with_shorter_copy(const std::vector<Sought*>& candidates,
                                   const FoundFile& found_file, const TextMark& end);

  const Evidence evidence_;
  std::vector<Sought> sought_;
  std::map<std::string, Sought*> by_path_;
  std::stop_token stop_;
};

}  // namespace seda::builtin
