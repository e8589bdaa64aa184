#include "seda/builtin/write.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <format>
#include <mutex>
#include <system_error>

#include "seda/stages/errors.hpp"
#include "seda/stages/text.hpp"

namespace seda::builtin {
namespace {

constexpr std::size_t bytes_per_write = std::size_t{256} << 10;

// A process has one standard output. Without turns, two stages would tear each other's lines.
std::unique_lock<std::mutex> take_turn(const std::string& path) {
  static std::mutex standard_output;
  const bool shared = is_standard_output(path);
  return shared ? std::unique_lock{standard_output} : std::unique_lock<std::mutex>{};
}

Descriptor check_and_open(const Write::Options& options) {
  Write::check(options);
  return Descriptor::open(options.path, O_WRONLY | O_CREAT | O_APPEND);
}

bool is_start_of_record(std::string_view text) try {
  Record::from_json(text);
  return false;
} catch (const std::invalid_argument&) {
  return text.starts_with('{');
}

}  // namespace

void Write::check(const Options& options) {
  const std::string& path = options.path;
  if (is_standard_stream(path)) {
    return;
  }
  struct stat status{};
  if (::stat(path.c_str(), &status) != 0) {
    const std::filesystem::path folder = std::filesystem::path{path}.parent_path() / ".";
    if (errno != ENOENT || ::access(folder.c_str(), W_OK | X_OK) != 0) {
      throw_errno("write", path);
    }
  } else if (S_ISDIR(status.st_mode)) {
    errno = EISDIR;
    throw_errno("write", path);
  } else if (::access(path.c_str(), W_OK) != 0) {
    throw_errno("write", path);
  } else if (S_ISREG(status.st_mode) && status.st_size > 0 && options.if_exists == IfExists::fail) {
    throw std::runtime_error{std::format(
        "'{}' exists and is not empty; remove it, or set `if_exists` to append or replace", path)};
  }
}

Write::Write(Options options)
    : options_{std::move(options)},
      file_{check_and_open(options_)},
      terminal_{::isatty(file_.number()) == 1} {}

void Write::prepare_file() {
  if (std::exchange(prepared_, true) || is_standard_stream(options_.path) ||
      !file_.is_regular_file()) {
    return;
  }
  if (options_.if_exists == IfExists::replace) {
    file_.truncate(0);
  } else if (::flock(file_.number(), LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK) {
    end_last_line();
  }
  ::flock(file_.number(),
          LOCK_SH | LOCK_NB);  // Tells another run that the last line may be on its way.
}

void Write::end_last_line() {
  if (::access(options_.path.c_str(), R_OK) != 0) {
    return;
  }
  const Descriptor written = Descriptor::open(options_.path, O_RDONLY);
  const auto size = static_cast<std::uint64_t>(written.status().st_size);
  const std::uint64_t start = written.start_of_line(size);
  if (start == size) {
    return;
  }
  if (options_.resumes && (options_.format != Format::json ||
                           is_start_of_record(written.read_at(start, size - start)))) {
    file_.truncate(start);
  } else {
    std::string_view newline = "\n";
    file_.write(newline);
  }
}

// A new file is not safe until its folder is.
void Write::sync() {
  if (!file_.is_regular_file()) {
    return;
  }
  file_.sync();
  const std::filesystem::path folder = std::filesystem::path{options_.path}.parent_path() / ".";
  if (!std::exchange(folder_synced_, true) && ::access(folder.c_str(), R_OK) == 0) {
    Descriptor::open(folder, O_RDONLY | O_DIRECTORY).sync();
  }
}

void Write::operator()(Batch<Record>& batch) {
  if (broken_) {
    std::rethrow_exception(broken_);
  }
  std::size_t first = 0;
  for (std::size_t index = 0; index < batch.size(); ++index) {
    add_line(batch, index);
    if (lines_.size() >= bytes_per_write || index + 1 == batch.size()) {
      send(batch, std::exchange(first, index + 1));
    }
  }
}

void Write::add_line(Batch<Record>& batch, std::size_t index) {
  const Record& record = batch[index];
  if (options_.format == Format::json) {
    record.append_json(lines_);
    lines_ += '\n';
  } else if (const auto message = record.find("message"); !message) {
    batch.fail(index, "the field 'message' is missing");
  } else {
    terminal_ ? lines_.append(printable(message->text(), "\t\n")) : lines_.append(message->text());
    lines_.append(options_.format == Format::text ? 1 : 0, '\n');
  }
  line_ends_.push_back(lines_.size());
}

// Writes the lines of the events from `first` on, and commits those that got out whole.
void Write::send(Batch<Record>& batch, std::size_t first) {
  std::string_view unwritten = lines_;
  bool safe = !batch.awaits_storage();
  try {
    prepare_file();
    const auto turn = take_turn(options_.path);
    file_.write(unwritten);
    if (!safe && first + line_ends_.size() == batch.size()) {
      sync();
      safe = true;
    }
  } catch (const std::system_error& error) {
    broken_ = error.code() == std::errc::broken_pipe && is_standard_output(options_.path)
                  ? std::make_exception_ptr(OutputClosed{})
                  : std::make_exception_ptr(FatalError{error.what()});
  }
  const auto written = std::ranges::upper_bound(line_ends_, lines_.size() - unwritten.size());
  if (safe) {
    batch.commit(first + static_cast<std::size_t>(written - line_ends_.begin()));
  }
  lines_.clear();
  line_ends_.clear();
  if (broken_) {
    std::rethrow_exception(broken_);
  }
}

void Write::flush() {
  if (!broken_) {
    prepare_file();
    file_.close();
  }
}

}  // namespace seda::builtin
