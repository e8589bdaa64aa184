#include "files.hpp"

#include <doctest/doctest.h>
#include <spawn.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <fstream>
#include <sstream>

namespace test {

namespace fs = std::filesystem;

std::string read_file(const fs::path& path) {
  std::ostringstream bytes;
  bytes << std::ifstream{path, std::ios::binary}.rdbuf();
  return bytes.str();
}

long lines_in(const std::filesystem::path& path) {
  return std::ranges::count(read_file(path), '\n');
}

Sandbox::Sandbox() {
  std::string name = fs::temp_directory_path() / "seda-test-XXXXXX";
  REQUIRE(::mkdtemp(name.data()) != nullptr);
  fs::current_path(path_ = name);
}

Sandbox::~Sandbox() {
  std::error_code ignored;
  fs::current_path(previous_, ignored);
  fs::remove_all(path_, ignored);
}

void Sandbox::write(const fs::path& name, std::string_view bytes) const {
  fs::create_directories((path_ / name).parent_path());
  std::ofstream{path_ / name, std::ios::binary} << bytes;
}

Script::Script(const std::string& text) {
  fs::remove("stdout");
  fs::remove("stderr");
  // The command does not wait for its threads when one is stuck.
  std::array<std::string, 3> words{
      "bash", "-c",
      "export TSAN_OPTIONS=report_thread_leaks=0; "
      "exec </dev/null >stdout 2>stderr; set -o pipefail; PATH='" SEDA_BIN_DIR
      "':$PATH; SOURCE='" SEDA_SOURCE_DIR "'; " +
          text};
  const std::array<char*, 4> argv{words[0].data(), words[1].data(), words[2].data(), nullptr};
  REQUIRE(::posix_spawnp(&id_, argv[0], nullptr, nullptr, argv.data(), environ) == 0);
}

void Script::signal(int number) const { REQUIRE(::kill(id_, number) == 0); }

Outcome Script::wait() const {
  int status = 0;
  rusage usage{};
  REQUIRE(::wait4(id_, &status, 0, &usage) == id_);
  const auto seconds = [](timeval time) {
    return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_usec) / 1e6;
  };
  return {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status), read_file("stdout"),
          read_file("stderr"), usage.ru_maxrss, seconds(usage.ru_utime) + seconds(usage.ru_stime)};
}

}  // namespace test
