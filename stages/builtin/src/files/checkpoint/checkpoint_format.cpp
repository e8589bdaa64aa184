#include "checkpoint_format.hpp"

#include <algorithm>
#include <array>
#include <format>
#include <optional>
#include <stdexcept>
#include <utility>

#include "files/content/line_decoder.hpp"
#include "seda/builtin/record.hpp"
#include "seda/builtin/unsigned_field.hpp"

namespace seda::builtin {
namespace {

constexpr std::string_view format_name = "seda-checkpoint";
constexpr std::uint64_t version = 2;
constexpr std::size_t longest_line = std::size_t{64} << 10;
constexpr auto role_names = std::to_array<std::string_view>({"input", "older", "copy", "lost"});

void set_fingerprint(Record& record, const std::string& name, Fingerprint fingerprint) {
  set_unsigned(record, name + "_bytes", fingerprint.bytes);
  set_unsigned(record, name + "_crc32", fingerprint.crc32);
}

Record record_for(const Bookmark& bookmark) {
  const auto& [location, done, role, missing] = bookmark;
  Record record{{}, 512};
  record.set("path", repair_utf8(location.path));
  if (location.log_path != location.path) {
    record.set("log_path", repair_utf8(location.log_path));
  }
  if (!location.link.empty()) {
    record.set("link", repair_utf8(location.link));
  }
  set_unsigned(record, "inode", location.id.inode);
  set_unsigned(record, "born", location.id.born);
  set_fingerprint(record, "head", done.mark.head);
  set_unsigned(record, "offset", done.mark.position.offset);
  set_unsigned(record, "line", done.mark.position.line);
  set_fingerprint(record, "tail", done.mark.tail);
  if (done.unended_line) {
    set_unsigned(record, "unended_line", *done.unended_line);
  }
  if (location.size) {
    set_unsigned(record, "size", *location.size);
  }
  if (location.packed) {
    set_fingerprint(record, "packed", *location.packed);
  }
  record.set("role", role_names.at(std::to_underlying(role)));
  if (missing) {
    record.set("missing", Value::boolean(true));
  }
  return record;
}

Record record_for(Gap gap) {
  Record record;
  set_unsigned(record, "gap", gap.start.offset);
  set_unsigned(record, "line", gap.start.line);
  set_unsigned(record, "end", gap.end);
  return record;
}

// The fields that every version has.
Bookmark bookmark_of_version_1(const Record& record) {
  const std::string path{record.at("path").text()};
  const Position position{unsigned_at(record, "offset"), unsigned_at(record, "line")};
  const Fingerprint head{unsigned_at(record, "head_bytes", Fingerprint::most_bytes),
                         unsigned_at(record, "head_crc32")};
  return {.location = {path, path, {unsigned_at(record, "inode")}, position.offset},
          .done = {.mark = {head, position}}};
}

Bookmark bookmark_of_version_2(const Record& record) {
  const auto optional_number = [&](std::string_view key) {
    return record.find(key).transform([&](Value) { return unsigned_at(record, key); });
  };
  Bookmark bookmark = bookmark_of_version_1(record);
  auto& [location, done, role, missing] = bookmark;
  location.log_path = record.find("log_path").value_or(record.at("path")).text();
  location.link = record.find("link").transform(&Value::text).value_or("");
  location.id.born = unsigned_at(record, "born");
  location.size = optional_number("size");
  if (const auto bytes = optional_number("packed_bytes")) {
    location.packed = {*bytes, unsigned_at(record, "packed_crc32")};
  }
  done.mark.tail = {unsigned_at(record, "tail_bytes", Fingerprint::most_bytes),
                    unsigned_at(record, "tail_crc32")};
  done.unended_line = optional_number("unended_line");
  const auto* const name = std::ranges::find(role_names, record.at("role").text());
  if (name == role_names.end()) {
    throw std::invalid_argument{"a file has an unknown role"};
  }
  role = static_cast<Role>(name - role_names.begin());
  missing = record.find("missing").has_value();
  return bookmark;
}

// A gap belongs to the file before it.
void add_gap(const Record& record, std::vector<Bookmark>& bookmarks) {
  const Gap gap{{unsigned_at(record, "gap"), unsigned_at(record, "line")},
                unsigned_at(record, "end")};
  Done* const done = bookmarks.empty() ? nullptr : &bookmarks.back().done;
  if (done == nullptr || gap.start.offset >= gap.end || gap.end > done->mark.position.offset ||
      (!done->gaps.empty() && gap.start.offset < done->gaps.back().end)) {
    throw std::invalid_argument{"a gap is out of place"};
  }
  done->gaps.push_back(gap);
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
  std::string lines;
  const auto add = [&](const Record& record) {
    record.append_json(lines);
    lines += '\n';
  };
  for (const Bookmark& bookmark : bookmarks) {
    add(record_for(bookmark));
    for (const Gap gap : bookmark.done.gaps) {
      add(record_for(gap));
    }
  }
  Record header;
  header.set("format", format_name);
  set_unsigned(header, "version", version);
  set_unsigned(header, "crc32", Fingerprint::of(lines).crc32);
  return header.to_json() + '\n' + lines;
}

SavedBookmarks decode_checkpoint(Descriptor file) try {
  LineDecoder lines{"utf-8", longest_line};
  const auto header = file.is_regular_file() ? next_record(file, lines) : std::nullopt;
  if (!header || header->find("format") != Value::string(format_name)) {
    throw std::invalid_argument{"it does not begin as a checkpoint does"};
  }
  const std::uint64_t found = unsigned_at(*header, "version");
  if (found < 1 || found > version) {
    throw std::runtime_error{
        std::format("the checkpoint '{}' has version {}, and this seda reads only 1 to {}",
                    file.name(), found, version)};
  }
  SavedBookmarks saved;
  if (found == 1) {
    saved.rotations_unknown_since = status_of(file).modified;
  }
  // Over the lines as seda would write them, so that an editor's reformatting does no harm.
  Fingerprint checksum;
  while (const auto record = next_record(file, lines)) {
    checksum = checksum.extended(record->to_json() + '\n');
    if (record->find("gap")) {
      add_gap(*record, saved.bookmarks);
    } else {
      saved.bookmarks.push_back(found == 1 ? bookmark_of_version_1(*record)
                                           : bookmark_of_version_2(*record));
    }
  }
  if (checksum.crc32 != unsigned_at(*header, "crc32")) {
    throw std::invalid_argument{"its checksum is wrong"};
  }
  return saved;
} catch (const std::logic_error& error) {
  throw std::runtime_error{
      std::format("the checkpoint '{}' is damaged: {}; remove it to read from the start",
                  file.name(), error.what())};
}

}  // namespace seda::builtin
