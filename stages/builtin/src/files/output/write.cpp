#include "seda/builtin/write.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <format>
#include <system_error>

#include "appended_file.hpp"
#include "output_files.hpp"
#include "replaced_file.hpp"
#include "seda/stages/errors.hpp"
#include "seda/stages/text.hpp"
#include "stream_output.hpp"

namespace seda::builtin {
namespace {

constexpr std::size_t bytes_per_write = std::size_t{256} << 10;

bool is_stream(const std::string& path) {
  std::error_code ignored;
  return is_standard_stream(path) || std::filesystem::is_other(path, ignored);
}

std::unique_ptr<Output> open_output(const Write::Options& options) {
  Write::check(options);
  if (is_stream(options.path)) {
    return std::make_unique<StreamOutput>(options.path);
  }
  if (options.if_exists == Write::IfExists::replace) {
    return std::make_unique<ReplacedFile>(options.path);
  }
  return std::make_unique<AppendedFile>(options);
}

}  // namespace

void Write::check(const Options& options) {
  const std::string& path = options.path;
  if (is_standard_stream(path)) {
    return;
  }
  struct stat status{};
  if (::stat(path.c_str(), &status) != 0) {
    if (errno != ENOENT || ::access(parent_folder(follow_links(path)).c_str(), W_OK | X_OK) != 0) {
      throw_errno("write", path);
    }
  } else if (S_ISDIR(status.st_mode)) {
    errno = EISDIR;
    throw_errno("write", path);
  } else if (::access(path.c_str(), W_OK) != 0) {
    throw_errno("write", path);
  } else if (S_ISREG(status.st_mode) && status.st_size > 0 && options.if_exists == IfExists::fail) {
    throw NotEmpty{std::format(
        "'{}' exists and is not empty; remove it, or set `if_exists` to append or replace", path)};
  }
}

std::optional<std::string> Write::partial_path(const Options& options) {
  if (options.if_exists != IfExists::replace || is_stream(options.path)) {
    return std::nullopt;
  }
  return ReplacedFile::partial_path(options.path);
}

Write::Write(const Options& options)
    : format_{options.format},
      output_{open_output(options)},
      standard_output_{is_standard_output(options.path)},
      terminal_{output_->is_terminal()} {}

Write::Write(Write&& other) noexcept = default;
Write::~Write() = default;

void Write::operator()(Batch<Record>& batch) {
  if (error_) {
    std::rethrow_exception(error_);
  }
  const std::size_t written = write_events(batch);
  try {
    if (batch.awaits_storage()) {
      output_->sync();
    }
    batch.commit(written);
  } catch (const std::system_error& error) {
    error_ = error_ ? error_ : std::make_exception_ptr(FatalError{error.what()});
  }
  if (error_) {
    std::rethrow_exception(error_);
  }
}

// Returns how many events got out whole, which is all of them unless it sets `error_`.
std::size_t Write::write_events(Batch<Record>& batch) {
  std::size_t written = 0;
  for (std::size_t index = 0; index < batch.size() && !error_; ++index) {
    add_line(batch, index);
    if (lines_.size() >= bytes_per_write || index + 1 == batch.size()) {
      written += write_lines();
    }
  }
  return written;
}

void Write::add_line(Batch<Record>& batch, std::size_t index) {
  const Record& record = batch[index];
  if (format_ == Format::json) {
    record.append_json(lines_);
    lines_ += '\n';
  } else if (const auto message = record.find("message"); !message) {
    batch.fail(index, "the field 'message' is missing");
  } else {
    const std::string_view text = message->text();
    terminal_ ? lines_.append(printable(text, "\t\n")) : lines_.append(text);
    if (format_ == Format::text && !text.ends_with('\n')) {
      lines_ += '\n';
    }
  }
  line_ends_.push_back(lines_.size());
}

// As write_events(), for the events in `lines_`.
std::size_t Write::write_lines() {
  std::string_view unwritten = lines_;
  try {
    output_->write(unwritten);
  } catch (const std::system_error& error) {
    error_ = error.code() == std::errc::broken_pipe && standard_output_
                 ? std::make_exception_ptr(OutputClosed{})
                 : std::make_exception_ptr(FatalError{error.what()});
  }
  const auto whole = std::ranges::upper_bound(line_ends_, lines_.size() - unwritten.size());
  const auto count = static_cast<std::size_t>(whole - line_ends_.begin());
  lines_.clear();
  line_ends_.clear();
  return count;
}

void Write::flush() {
  if (!error_) {
    output_->flush();
  }
}

void Write::conclude(const Report& report, const LogSink& log) {
  output_->conclude(report.ok(), log);
}

}  // namespace seda::builtin
