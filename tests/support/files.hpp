#pragma once

#include <sys/types.h>

#include <filesystem>
#include <string>
#include <string_view>

namespace test {

std::string read_file(const std::filesystem::path& path);
long lines_in(const std::filesystem::path& path);

// A new folder that is the working directory for as long as this lives.
class Sandbox {
 public:
  Sandbox();
  Sandbox(const Sandbox&) = delete;
  Sandbox& operator=(const Sandbox&) = delete;
  ~Sandbox();

  void write(const std::filesystem::path& name, std::string_view bytes) const;

 private:
  std::filesystem::path previous_ = std::filesystem::current_path();
  std::filesystem::path path_;
};

struct Outcome {
  int status = 0;
  std::string out;
  std::string err;
  long peak_kib = 0;
  double cpu_seconds = 0;
};

// A bash script in the background, with the built programs on its PATH and $SOURCE naming the
// source tree. Its output goes to the files `stdout` and `stderr`.
class Script {
 public:
  explicit Script(const std::string& text);

  void signal(int number) const;
  [[nodiscard]] Outcome wait() const;

 private:
  pid_t id_ = 0;
};

inline Outcome shell(const std::string& text) { return Script{text}.wait(); }

}  // namespace test
