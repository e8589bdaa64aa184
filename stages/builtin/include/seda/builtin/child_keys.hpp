#pragma once

#include <cstddef>
#include <functional>
#include <memory>

#include "seda/builtin/record.hpp"

namespace seda::builtin {

// Gives each record the number of the persistent child that has its key. Thread-safe, and copies
// share their state. New keys go to the children in turn, and stay there.
//
// Give it to seda::keyed too. The stage then begins no event whose child is busy, so that no time
// spent waiting for a child counts against a timeout.
class ChildKeys {
 public:
  using Hash = std::function<std::size_t(const Record&)>;

  ChildKeys(Hash hash, std::size_t children);

  // Throws what `hash` throws.
  std::size_t operator()(const Record& record) const;

 private:
  struct Table;
  std::shared_ptr<Table> table_;
};

}  // namespace seda::builtin
