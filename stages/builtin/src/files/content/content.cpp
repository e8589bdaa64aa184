#include "content.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <format>
#include <limits>
#include <utility>

namespace seda::builtin {
namespace {

constexpr std::size_t stored_block = std::size_t{64} << 10;
constexpr std::size_t remembered = Fingerprint::most_bytes;

std::string_view last_bytes(std::string_view bytes, std::size_t count) {
  return bytes.substr(bytes.size() - std::min(bytes.size(), count));
}

std::string bytes_before(const Descriptor& file, std::uint64_t end) {
  const std::uint64_t count = std::min(end, remembered);
  return count == 0 ? "" : file.read_at(end - count, count);
}

std::runtime_error bad_data(const Descriptor& file, const std::exception& cause) {
  return std::runtime_error{std::format("cannot read '{}': {}", file.name(), cause.what())};
}

}  // namespace

std::shared_ptr<Descriptor> open_input(const std::string& path) {
  return std::make_shared<Descriptor>(Descriptor::open(path, O_RDONLY | O_NONBLOCK));
}

Content::Content(std::shared_ptr<Descriptor> file, Access access, std::stop_token stop)
    : file_{std::move(file)}, access_{access}, stop_{std::move(stop)} {
  if (access_ == Access::file) {
    read_head();
  } else {
    while (Decompressor::could_become_magic(stored_) && refill()) {
    }
  }
  try {
    decompressor_ = Decompressor::for_data(access_ == Access::file ? head_ : stored_);
  } catch (const std::invalid_argument& error) {
    throw bad_data(*file_, error);
  }
  if (decompressor_ && access_ == Access::file) {
    unpack_head();
  }
}

// The head is read before and after the status, so that a truncation cannot pair the head of one
// text with the size of the next.
void Content::read_head() {
  constexpr int most_tries = 10;
  head_ = file_->read_at(0, remembered);
  for (int tries = 0; tries < most_tries; ++tries) {
    status_ = status_of(*file_);
    const std::string before = std::exchange(head_, file_->read_at(0, remembered));
    if (head_ == before && head_.size() == std::min(status_.size, remembered)) {
      return;
    }
  }
}

// Unpacks the first bytes ahead of time, so that head() works as it does for a plain file.
void Content::unpack_head() {
  const std::string packed = std::exchange(head_, std::string(remembered, '\0'));
  std::size_t length = 0;
  for (std::size_t count = 1; count > 0 && length < remembered; length += count) {
    try {
      count = read_text(std::span{head_}.subspan(length));
    } catch (const std::runtime_error&) {
      count = 0;  // read() will meet the same damage, after returning the text before it.
    }
  }
  head_.resize(length);
  decompressor_ = Decompressor::for_data(packed);
  stored_offset_ = unused_ = 0;
}

std::size_t Content::read_stored(std::span<char> space) {
  if (access_ == Access::stream) {
    return file_->read(space, stop_);
  }
  const ssize_t count =
      ::pread(file_->number(), space.data(), space.size(), static_cast<off_t>(stored_offset_));
  if (count < 0) {
    throw_errno("read", file_->name());
  }
  stored_offset_ += static_cast<std::size_t>(count);
  return static_cast<std::size_t>(count);
}

// Adds to the unused bytes. False if there are no more.
bool Content::refill() {
  stored_.erase(0, stored_.size() - unused_);
  stored_.resize(unused_ + stored_block);
  const std::size_t count = read_stored(std::span{stored_}.subspan(unused_));
  stored_.resize(unused_ += count);
  return count > 0;
}

std::size_t Content::read_text(std::span<char> space) try {
  if (!decompressor_) {
    const std::size_t count = last_bytes(stored_, unused_).copy(space.data(), space.size());
    unused_ -= count;
    return count > 0 ? count : read_stored(space);
  }
  do {
    std::string_view packed = last_bytes(stored_, unused_);
    const std::size_t count = decompressor_->unpack(packed, space);
    unused_ = packed.size();
    if (count > 0) {
      return count;
    }
  } while (refill());
  if (!decompressor_->is_complete() && !stop_.stop_requested()) {
    throw CutShort{
        std::format("cannot read '{}': its compressed data is cut short", file_->name())};
  }
  return 0;
} catch (const std::invalid_argument& error) {
  throw bad_data(*file_, error);
}

std::size_t Content::read(std::span<char> space) {
  const std::size_t count = read_text(space);
  offset_ += count;
  if (access_ == Access::file) {
    tail_ += last_bytes({space.data(), count}, remembered);
    tail_.erase(0, tail_.size() - std::min(tail_.size(), remembered));
  }
  return count;
}

std::string Content::read_up_to(std::size_t count) {
  std::string bytes(count, '\0');
  std::size_t length = 0;
  for (std::size_t more = 1; more > 0 && length < count; length += more) {
    more = read(std::span{bytes}.subspan(length));
  }
  bytes.resize(length);
  return bytes;
}

bool Content::skip_to(std::uint64_t offset) {
  if (offset > offset_ && !decompressor_) {
    stored_offset_ = offset_ = std::min(offset, status_of(*file_).size);
    tail_ = bytes_before(*file_, offset_);
  } else if (offset > offset_) {
    std::string passed(stored_block, '\0');
    while (offset_ < offset && !stop_.stop_requested() &&
           read(std::span{passed}.first(std::min(offset - offset_, passed.size()))) > 0) {
    }
  }
  return offset_ == offset;
}

bool Content::reaches(const TextMark& mark) {
  return mark.head.starts(head_) && skip_to(mark.position.offset) && mark.tail.ends(tail_);
}

TextMark Content::skip_to_end() {
  skip_to(std::numeric_limits<std::uint64_t>::max());
  return {Fingerprint::of(head_), {.offset = offset_}, Fingerprint::of(tail_)};
}

bool Content::is_intact(std::string_view bytes, std::uint64_t end) const {
  return access_ == Access::stream || decompressor_ ||
         (bytes_before(*file_, end) == bytes && file_->read_at(0, head_.size()) == head_);
}

std::optional<Fingerprint> Content::packed() const {
  if (!decompressor_) {
    return std::nullopt;
  }
  return Fingerprint{status_.size, Fingerprint::of(bytes_before(*file_, status_.size)).crc32};
}

}  // namespace seda::builtin
