#include "seda/builtin/read.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <glob.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>
#include <memory>
#include <set>
#include <stdexcept>

#include "seda/builtin/descriptor.hpp"
#include "seda/builtin/encoding.hpp"
#include "seda/builtin/line_splitter.hpp"

namespace seda::builtin {
namespace {

// A carriage return takes up to this many bytes, and does not count towards `max_line`.
constexpr std::size_t widest_code_unit = 4;

constexpr std::string_view utf8_mark = "\xef\xbb\xbf";

// Folders are left out.
std::vector<std::string> expand_glob(const std::string& pattern) {
  glob_t found{};
  const std::unique_ptr<glob_t, void (*)(glob_t*)> cleanup{&found, ::globfree};
  // NOLINTNEXTLINE(concurrency-mt-unsafe): only its expansion of `~` is unsafe, and that is off.
  ::glob(pattern.c_str(), GLOB_MARK, nullptr, &found);
  std::vector<std::string> files{found.gl_pathv, found.gl_pathv + found.gl_pathc};
  std::erase_if(files, [](const std::string& path) { return path.ends_with('/'); });
  return files;
}

// Turns one file into events.
class FileReader {
 public:
  FileReader(const std::string& path, const Read::Options& options, SourceEmit<Record>& emit)
      : options_{options},
        emit_{emit},
        file_{Descriptor::open(path, O_RDONLY | O_NONBLOCK)},  // Or a FIFO could block the open.
        lines_{options.max_line + widest_code_unit} {}

  void run(const std::stop_token& stop) {
    Decoder decoder = read_mark(stop);
    // What has been taken from a pipe cannot be read again, so it is sent on even after a stop.
    const std::stop_token stop_at_once = file_.is_regular_file() ? stop : std::stop_token{};
    do {
      while (const auto line = lines_.next(decoder.newline())) {
        if (stop_at_once.stop_requested()) {
          return;
        }
        send(*line, decoder);
      }
    } while (read_more(stop));
    if (const auto line = lines_.rest(); line && !stop.stop_requested()) {
      send(*line, decoder);
    }
  }

 private:
  bool read_more(const std::stop_token& stop) {
    const std::size_t count = ended_ ? 0 : file_.read(lines_.space(), stop);
    lines_.add(count);
    ended_ = count == 0;
    return !ended_;
  }

  Decoder read_mark(const std::stop_token& stop) {
    while (Decoder::could_become_mark(lines_.unread()) && read_more(stop)) {
    }
    std::string_view text = lines_.unread();
    Decoder decoder = Decoder::for_text(text, options_.encoding);
    lines_.skip(lines_.unread().size() - text.size());
    // UTF-16 with no mark would pass as UTF-8, with every other character a NUL.
    if (decoder.newline().size() == 1 && text.size() >= 2 && (text[0] == 0) != (text[1] == 0)) {
      throw std::runtime_error{
          fmt::format("'{}' does not start like {} text; set `encoding`, perhaps to utf-16le",
                      file_.name(), decoder.encoding())};
    }
    return decoder;
  }

  void send(LineSplitter::Line line, Decoder& decoder) {
    const Origin origin{file_.name(), ++line_number_};
    std::optional<std::string_view> text = decoder.decode(line.bytes);
    std::size_t length = line.bytes.size();
    if (text && text->ends_with('\r')) {
      text->remove_suffix(1);
      length -= decoder.newline().size();
    }
    if (text && text->starts_with(utf8_mark)) {
      text->remove_prefix(utf8_mark.size());  // Where files have been joined.
    }
    if (line.too_long || length > options_.max_line) {
      emit_.fail(Record{origin},
                 fmt::format("the line is longer than max_line ({} bytes)", options_.max_line));
    } else if (!text) {
      Record record{origin};
      record.set("message_base64", to_base64(line.bytes));
      emit_.fail(std::move(record),
                 fmt::format("the line is not valid {}; set `encoding` to that of the file",
                             decoder.encoding()));
    } else if (options_.keep_blank || text->find_first_not_of(" \t") != std::string_view::npos) {
      constexpr std::string_view key = "message";
      Record record{origin, key.size() + text->size()};
      record.append(key, {Value::Kind::string, *text});
      emit_(std::move(record));
    }
  }

  const Read::Options& options_;
  SourceEmit<Record>& emit_;
  Descriptor file_;
  LineSplitter lines_;
  std::uint64_t line_number_ = 0;
  bool ended_ = false;
};

}  // namespace

std::vector<std::string> find_inputs(const std::string& pattern) {
  if (pattern == "-") {
    return {pattern};
  }
  const bool is_glob =
      pattern.find_first_of("*?[") != std::string::npos && ::access(pattern.c_str(), F_OK) != 0;
  std::vector<std::string> files = is_glob ? expand_glob(pattern) : std::vector{pattern};
  if (files.empty()) {
    throw std::runtime_error{fmt::format("cannot read '{}': no file matches", pattern)};
  }
  for (const std::string& file : files) {
    if (::access(file.c_str(), R_OK) != 0) {
      throw_errno("read", file);
    }
    if (std::filesystem::is_directory(file)) {
      errno = EISDIR;
      throw_errno("read", file);
    }
  }
  return files;
}

Read::Read(Options options) : options_{std::move(options)} {
  const Decoder known{options_.encoding};
  std::error_code ignored;
  std::set<std::string> seen;  // Globs may overlap.
  for (const std::string& pattern : options_.paths) {
    for (std::string& file : find_inputs(pattern)) {
      if (seen.insert(std::filesystem::weakly_canonical(file, ignored)).second || ignored) {
        files_.push_back(std::move(file));
      }
    }
  }
}

void Read::operator()(SourceEmit<Record>& emit, const std::stop_token& stop) const {
  for (auto file = files_.begin(); file != files_.end() && !stop.stop_requested(); ++file) {
    FileReader{*file, options_, emit}.run(stop);
  }
}

}  // namespace seda::builtin
