#pragma once

#include <cstddef>
#include <functional>
#include <memory>

#include "seda/builtin/record.hpp"

namespace seda::builtin {

// Maps each record to the number of the persistent child that serves its key. New keys are assigned
// round-robin, and never move. Thread-safe, and copies share their state.
//
// Pass it to seda::keyed too. The stage then begins no event whose child is busy, so that no time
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
