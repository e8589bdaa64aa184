#pragma once

#include <filesystem>
#include <string>

#include "output.hpp"
#include "output_files.hpp"

namespace seda::builtin {

// Collects the lines in a partial file, which replaces the target once the run has succeeded. Until
// then the target is not touched.
//
// The partial file lies beside the target and is renamed over it. Where the folder allows no new
// file, or the rename is refused, the lines are copied into the target instead.
class ReplacedFile final : public Output {
 public:
  static std::string partial_path(const std::string& path);

  // Throws std::runtime_error if another run is replacing the same file.
  explicit ReplacedFile(const std::string& path);
  ~ReplacedFile() override;

  void write(std::string_view& lines) override;
  void sync() override { partial_.sync(); }

  // Syncs, so that one output's full disk is known before any output is replaced.
  void flush() override { partial_.sync(); }

  void conclude(bool run_succeeded, const LogSink& log) override;

 private:
  [[nodiscard]] bool partial_is_in_place() const;
  [[nodiscard]] bool partial_is_beside_target() const;
  void remove_partial();
  void replace_target();
  void copy_to_target();

  const std::string path_;
  const std::filesystem::path target_;  // A symbolic link stays, and its target is replaced.
  Descriptor partial_;
  const FileIdentity identity_;
  bool has_lines_ = false;
};

}  // namespace seda::builtin
