#include "stream_output.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <format>
#include <mutex>
#include <system_error>

namespace seda::builtin {

StreamOutput::StreamOutput(const std::string& path)
    : stream_{Descriptor::open(path, O_WRONLY | O_APPEND)},
      redirected_to_file_{stream_.is_regular_file()},
      file_had_name_{!stream_.is_deleted()} {}

// A process has one standard output. Without the lock, two stages would tear each other's lines.
void StreamOutput::write(std::string_view& lines) {
  static std::mutex standard_output;
  std::unique_lock lock{standard_output, std::defer_lock};
  if (is_standard_output(stream_.name())) {
    lock.lock();
  }
  stream_.write(lines);
}

void StreamOutput::sync() {
  if (!redirected_to_file_) {
    return;
  }
  stream_.sync();
  if (file_had_name_ && stream_.is_deleted()) {
    throw std::system_error{
        std::make_error_code(std::errc::no_such_file_or_directory),
        std::format("the file that '{}' is redirected to has been deleted", stream_.name())};
  }
}

bool StreamOutput::is_terminal() const { return ::isatty(stream_.number()) == 1; }

}  // namespace seda::builtin
