#pragma once

#include <cstddef>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "seda/builtin/encoding.hpp"
#include "seda/builtin/record.hpp"
#include "seda/stages/emit.hpp"

namespace seda::builtin {

// A source of one `{message: LINE}` for each line of some files, which may be compressed.
class Read {
 public:
  struct Options {
    std::vector<std::string> paths;  // Files, globs, or "-" for standard input.
    std::string encoding = "utf-8";
    bool keep_blank = false;
    std::size_t max_line = std::size_t{16} << 20;
    bool follow = false;  // Wait for more lines and more files, until the stop.

    // The file that records which lines have been acknowledged. Only one run at a time can use it.
    std::optional<std::string> checkpoint{};
    Invalid invalid = Invalid::fail;
  };

  // The other files that are written in order to keep a checkpoint.
  static std::vector<std::string> files_beside(const std::string& checkpoint);

  // Throws std::runtime_error if the checkpoint is damaged, is in use or cannot be written. Touches
  // nothing.
  static void check_checkpoint(const std::string& path);

  // Looks for the files now, and throws as check_inputs() does, unless `follow` is set.
  explicit Read(Options options);

  void operator()(SourceEmit<Record>& emit, const std::stop_token& stop) const;

 private:
  Options options_;
};

}  // namespace seda::builtin
