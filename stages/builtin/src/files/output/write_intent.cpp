#include "write_intent.hpp"

#include <sys/xattr.h>

#include <algorithm>
#include <array>
#include <boost/endian/arithmetic.hpp>

namespace seda::builtin {
namespace {

constexpr const char* intent_attribute = "user.seda.write";

// Small enough for ext4 to keep it in the inode, where it costs no block of its own.
struct WriteIntent {
  boost::endian::little_uint64_t offset;
  boost::endian::little_uint64_t size;
  // To check against the file, since the attribute survives if the file is rewritten.
  std::array<char, 32> first_bytes;
};

}  // namespace

void note_write_intent(const Descriptor& file, std::uint64_t offset, std::string_view bytes) {
  WriteIntent intent{.offset = offset, .size = bytes.size(), .first_bytes = {}};
  bytes.copy(intent.first_bytes.data(), intent.first_bytes.size());
  ::fsetxattr(file.number(), intent_attribute, &intent, sizeof intent, 0);
}

void clear_write_intent(const Descriptor& file) { ::fremovexattr(file.number(), intent_attribute); }

bool ends_inside_intended_write(const Descriptor& file) {
  WriteIntent intent{};
  if (::fgetxattr(file.number(), intent_attribute, &intent, sizeof intent) != sizeof intent) {
    return false;
  }
  const std::uint64_t size = file.size();
  if (size <= intent.offset || size - intent.offset >= intent.size) {
    return false;
  }
  const std::string found = file.read_at(intent.offset, intent.first_bytes.size());
  return std::ranges::starts_with(intent.first_bytes, found);
}

}  // namespace seda::builtin
