#pragma once

#include <cstdint>
#include <exception>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "seda/builtin/record.hpp"
#include "seda/stages/batch.hpp"
#include "seda/stages/options.hpp"
#include "seda/stages/report.hpp"

namespace seda::builtin {

class Output;

// Writes a line for each record. For a serial sink: `seda::batched(Write{...})`.
// An event completes once the kernel has accepted its bytes, and has synced them if a source waits
// for the acknowledgement. A file that is renamed or deleted is opened anew. A write error ends the
// run.
class Write {
 public:
  enum class Format : std::uint8_t {
    json,
    text,
    bytes,  // As `text`, with no line feed added.
  };

  enum class IfExists : std::uint8_t {
    fail,
    append,
    replace,   // All at once, when the run has succeeded.
    truncate,  // When the first line comes. For a run that has no end to wait for.
  };

  struct Options {
    std::string path;  // Or "-" for standard output.
    Format format = Format::json;
    IfExists if_exists = IfExists::fail;  // For a regular file that is not empty.
    bool endless = false;  // The run has no end, so its output is likely to be rotated.
  };

  // Thrown for IfExists::fail.
  class NotEmpty : public std::runtime_error {
   public:
    using std::runtime_error::runtime_error;
  };

  // Throws if the file cannot be written with these options. Touches nothing.
  static void check(const Options& options);

  // Where the lines wait until the run has succeeded, if they replace a regular file.
  static std::optional<std::string> partial_path(const Options& options);

  // Checks and opens the file. Its contents stay as they are until the pipeline runs.
  explicit Write(const Options& options);
  Write(Write&& other) noexcept;
  Write& operator=(Write&&) = delete;
  ~Write();

  void operator()(Batch<Record>& batch);
  void flush();
  void conclude(const Report& report, const LogSink& log);

 private:
  std::size_t write_events(Batch<Record>& batch);
  void add_line(Batch<Record>& batch, std::size_t index);
  std::size_t write_lines();

  Format format_;
  std::unique_ptr<Output> output_;
  bool standard_output_;
  bool terminal_;
  std::exception_ptr error_;  // The first write error. Later events fail with it too.
  std::string lines_;
  std::vector<std::size_t> line_ends_;  // One for each event in `lines_`.
};

}  // namespace seda::builtin
