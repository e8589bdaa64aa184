#include "checkpoint_format.hpp"

#include <format>
#include <stdexcept>

#include "line_decoder.hpp"
#include "seda/builtin/unsigned_field.hpp"

namespace seda::builtin {
namespace {

constexpr std::string_view format_name = "seda-checkpoint";
constexpr std::uint64_t version = 1;
constexpr std::size_t longest_line = std::size_t{64} << 10;

std::string lines_for(const std::vector<Bookmark>& bookmarks) {
  std::string lines;
  for (const auto& [path, inode, head, position] : bookmarks) {
    Record record;
    record.set("path", repair_utf8(path));
    set_unsigned(record, "inode", inode);
    set_unsigned(record, "head_bytes", head.bytes);
    set_unsigned(record, "head_crc32", head.crc32);
    set_unsigned(record, "offset", position.offset);
    set_unsigned(record, "line", position.line);
    lines += record.to_json() + '\n';
  }
  return lines;
}

Bookmark bookmark_in(const Record& record) {
  return {.path = std::string{record.at("path").text()},
          .inode = unsigned_at(record, "inode"),
          .head = {unsigned_at(record, "head_bytes", Fingerprint::most_bytes),
                   unsigned_at(record, "head_crc32")},
          .position = {unsigned_at(record, "offset"), unsigned_at(record, "line")}};
}

// Nothing at the end of the file.
std::optional<Record> next_record(Descriptor& file, LineDecoder& lines) {
  for (bool ended = false;;) {
    const auto line = ended ? lines.next_at_end() : lines.next();
    if (line && line->fault != LineDecoder::Fault::none) {
      throw std::invalid_argument{"it has a line that is too long, or is not text"};
    }
    if (line && !line->is_blank()) {
      return Record::from_json(line->text);
    }
    if (!line && ended) {
      return std::nullopt;
    }
    if (!line) {
      const std::size_t count = file.read(lines.space());
      lines.add(count);
      ended = count == 0;
    }
  }
}

}  // namespace

std::string encode_checkpoint(const std::vector<Bookmark>& bookmarks) {
  const std::string lines = lines_for(bookmarks);
  Record header;
  header.set("format", format_name);
  set_unsigned(header, "version", version);
  set_unsigned(header, "crc32", Fingerprint::of(lines).crc32);
  return header.to_json() + '\n' + lines;
}

std::vector<Bookmark> decode_checkpoint(Descriptor file) try {
  LineDecoder lines{"utf-8", longest_line};
  const auto header = file.is_regular_file() ? next_record(file, lines) : std::nullopt;
  if (!header || header->find("format") != Value::string(format_name)) {
    throw std::invalid_argument{"it does not begin as a checkpoint does"};
  }
  if (const std::uint64_t found = unsigned_at(*header, "version"); found != version) {
    throw std::runtime_error{
        std::format("the checkpoint '{}' has version {}, and this seda reads only version {}",
                    file.name(), found, version)};
  }
  std::vector<Bookmark> bookmarks;
  while (const auto record = next_record(file, lines)) {
    bookmarks.push_back(bookmark_in(*record));
  }
  if (Fingerprint::of(lines_for(bookmarks)).crc32 != unsigned_at(*header, "crc32")) {
    throw std::invalid_argument{"its checksum is wrong"};
  }
  return bookmarks;
} catch (const std::logic_error& error) {
  throw std::runtime_error{
      std::format("the checkpoint '{}' is damaged: {}; remove it to read from the start",
                  file.name(), error.what())};
}

}  // namespace seda::builtin
