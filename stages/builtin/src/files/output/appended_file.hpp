#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "output.hpp"
#include "output_files.hpp"
#include "recent_writes.hpp"
#include "seda/builtin/write.hpp"

namespace seda::builtin {

// Adds lines to whichever regular file a path leads to at the time. The path is looked up before
// and after each write, so that write() never returns with its lines in a file that is gone.
class AppendedFile final : public Output {
 public:
  explicit AppendedFile(const Write::Options& options);

  void write(std::string_view& lines) override;
  void sync() override;
  void flush() override;
  void conclude(bool run_succeeded, const LogSink& log) override;

 private:
  std::uint64_t prepare();
  void reopen();
  void remember(std::string_view lines, std::uint64_t size);
  void restore_if_truncated(std::uint64_t size);
  void end_last_line(bool may_remove);
  void write_at_end(std::uint64_t size, std::string_view& lines);

  const std::string path_;
  const bool notes_intent_;  // Only if a later run is likely to append, since it costs a call.
  const bool remembers_;     // Only if the file is likely to be rotated, since it costs a copy.
  bool holds_old_results_;   // For IfExists::truncate, until the first line comes.
  Descriptor file_;
  FileIdentity identity_;
  std::optional<std::uint64_t> end_;  // Where this run's last write to `file_` ended.
  RecentWrites recent_;
  bool folder_synced_ = false;
};

}  // namespace seda::builtin
