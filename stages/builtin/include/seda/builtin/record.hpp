#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <iterator>
#include <limits>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>

#include "seda/builtin/byte_buffer.hpp"
#include "seda/builtin/value.hpp"
#include "seda/stages/event_traits.hpp"

namespace seda {

// Where a record was read. The path is empty if it was not read from anywhere.
struct Origin {
  std::string_view path;
  std::uint64_t line = 0;
};

struct Field {
  std::string_view key;
  Value value;
};

// The event of pipeline files: a JSON object whose fields keep their order, whose text is valid
// UTF-8 and whose numbers keep their spelling. Not thread-safe. A change invalidates all views into
// the record.
//
// It is a single buffer, so it costs one allocation however many fields it has. Arrays and objects
// inside it stay as compact JSON until something reaches into them.
class Record {
 public:
  class Iterator;

  Record() = default;

  // `expected_bytes` of keys and values can be added without another allocation.
  explicit Record(Origin origin, std::size_t expected_bytes = 0);

  // Throws std::invalid_argument unless `json` is one JSON object.
  static Record from_json(std::string_view json, Origin origin = {});
  [[nodiscard]] std::string to_json() const;
  void append_json(std::string& out) const;

  [[nodiscard]] std::optional<Value> find(std::string_view key) const;

  // Throws std::out_of_range, naming the key, if there is no such field.
  [[nodiscard]] Value at(std::string_view key) const;

  // Replaces the field where it stands, or adds it at the end.
  // Throws std::invalid_argument if the key or the text is not valid UTF-8.
  void set(std::string_view key, Value value);
  void set(std::string_view key, std::string_view text) { set(key, Value::string(text)); }
  void set(std::string_view key, std::int64_t number);

  bool erase(std::string_view key);

  // For building a record in linear time. append() checks nothing, not even for a repeated key, and
  // its arguments must not be views into this record. merge_duplicates() then leaves each key at
  // its first place with its last value.
  void append(std::string_view key, Value value);
  void merge_duplicates();

  [[nodiscard]] Iterator begin() const;
  [[nodiscard]] Iterator end() const;
  [[nodiscard]] bool empty() const { return start() == bytes(); }

  [[nodiscard]] Origin origin() const { return {data_.view().substr(0, start()), line_}; }
  [[nodiscard]] std::size_t bytes() const { return data_.view().size(); }

 private:
  friend struct EventTraits<Record>;

  // Stands before the key and the text of each field.
  struct Header {
    std::uint32_t key_size;
    std::uint32_t text_size;
    Value::Kind kind;
  };

  // A record that has been moved from is empty, whatever `path_size_` says.
  [[nodiscard]] std::size_t start() const { return bytes() == 0 ? 0 : path_size_; }
  [[nodiscard]] Iterator locate(std::string_view key) const;
  void replace(Iterator field, std::string_view bytes);

  builtin::ByteBuffer data_;  // The origin's path, then the fields.
  std::size_t path_size_ = 0;
  std::uint64_t line_ = 0;
};

class Record::Iterator {
 public:
  using iterator_concept = std::forward_iterator_tag;
  using value_type = Field;
  using difference_type = std::ptrdiff_t;

  Iterator() = default;

  Field operator*() const {
    const Header head = header();
    const char* key = at_ + sizeof head;
    return {{key, head.key_size}, {head.kind, {key + head.key_size, head.text_size}}};
  }

  Iterator& operator++() {
    const Header head = header();
    at_ += sizeof head + head.key_size + head.text_size;
    return *this;
  }

  Iterator operator++(int) {
    const Iterator before = *this;
    ++*this;
    return before;
  }

  friend bool operator==(Iterator, Iterator) = default;

 private:
  friend class Record;

  explicit Iterator(const char* at) : at_{at} {}

  [[nodiscard]] Header header() const {
    Header head{};
    std::memcpy(&head, at_, sizeof head);
    return head;
  }

  const char* at_ = nullptr;
};

inline Record::Iterator Record::begin() const { return Iterator{data_.view().data() + start()}; }
inline Record::Iterator Record::end() const { return Iterator{data_.view().data() + bytes()}; }

inline void Record::append(std::string_view key, Value value) {
  const std::string_view text = value.text();
  if (key.size() + text.size() > std::numeric_limits<std::uint32_t>::max()) [[unlikely]] {
    throw std::length_error{"a field is larger than 4 GiB"};
  }
  const Header header{static_cast<std::uint32_t>(key.size()),
                      static_cast<std::uint32_t>(text.size()), value.kind()};
  path_size_ = start();
  char* const place = data_.extend(sizeof header + key.size() + text.size());
  std::memcpy(place, &header, sizeof header);
  std::ranges::copy(text, std::ranges::copy(key, place + sizeof header).out);
}

template <>
struct EventTraits<Record> {
  static constexpr bool worth_copying = true;

  static std::size_t bytes(const Record& record) { return record.bytes(); }
  static const void* data(const Record& record) { return record.data_.view().data(); }
  static std::string origin(const Record& record);

  // `{stage, reason, attempts, origin: {path, line}, event}`. Users store these and replay them
  // later, so the shape must stay readable by every later release.
  static Record to_failed(const Failure<Record>& failure);
};

}  // namespace seda
