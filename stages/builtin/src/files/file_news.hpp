#pragma once

#include <set>
#include <string>

#include "file_reader.hpp"
#include "files/survey/tracked_file.hpp"
#include "read_context.hpp"

namespace seda::builtin {

// Tells the log and the report what has gone wrong with the files of a `read`. Not thread-safe.
class FileNews {
 public:
  explicit FileNews(const ReadContext& context) : context_{context} {}

  // Each message once. While following, what may mend itself is no error.
  void problem(const std::string& message, bool may_mend);

  // Each says nothing unless there is something to say.
  void loss(TrackedFile& file);
  void turn(const TrackedFile& file, const TurnResult& result);
  void setbacks(const TrackedFile& file);

 private:
  const ReadContext& context_;
  std::set<std::string> reported_;
};

}  // namespace seda::builtin
