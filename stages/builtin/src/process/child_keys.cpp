#include "seda/builtin/child_keys.hpp"

#include <algorithm>
#include <array>
#include <cstdint>
#include <limits>
#include <mutex>
#include <utility>

namespace seda::builtin {

struct ChildKeys::Table {
  const Hash hash;
  const std::size_t children;

  std::mutex mutex{};
  std::size_t assigned = 0;

  // Keys share a fixed number of buckets, so any number of keys takes the same memory. A bucket
  // holds the number of its child, counted from 1, or 0 if no key has come to it yet.
  std::array<std::uint16_t, 65'521> buckets{};
};

ChildKeys::ChildKeys(Hash hash, std::size_t children)
    : table_{std::make_shared<Table>(
          std::move(hash),
          std::clamp<std::size_t>(children, 1, std::numeric_limits<std::uint16_t>::max()))} {}

std::size_t ChildKeys::operator()(const Record& record) const {
  std::uint16_t& child = table_->buckets.at(table_->hash(record) % table_->buckets.size());
  const std::scoped_lock lock{table_->mutex};
  if (child == 0) {
    child = static_cast<std::uint16_t>((table_->assigned++ % table_->children) + 1);
  }
  return child;
}

}  // namespace seda::builtin
