#pragma once

#include <set>
#include <string>

#include "file_reader.hpp"
#include "files/survey/tracked_file.hpp"
#include "read_context.hpp"

namespace seda::builtin {

// Reports problems with the files of a `read`, to the log or as errors of the run. Not thread-safe.
class FileReporter {
 public:
  explicit FileReporter(const ReadContext& context) : context_{context} {}

  // Reports each message once. While following, a problem that may be transient is only logged.
  void problem(const std::string& message, bool may_be_transient);

  // Each reports nothing if nothing is wrong.
  void loss(TrackedFile& file);
  void turn(const TrackedFile& file, const TurnResult& result);
  void warnings(const TrackedFile& file);

 private:
  const ReadContext& context_;
  std::set<std::string> reported_;
};

}  // namespace seda::builtin
