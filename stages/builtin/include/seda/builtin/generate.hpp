#pragma once

#include <cstdint>
#include <optional>
#include <stop_token>
#include <string>

#include "seda/builtin/record.hpp"
#include "seda/stages/emit.hpp"

namespace seda::builtin {

// A source of `{seq: 1..., message: ...}`.
struct Generate {
  void operator()(SourceEmit<Record>& emit, const std::stop_token& stop) const;

  std::optional<std::uint64_t> count{};  // Without a count, the source never ends.
  double period_seconds = 0;             // At 0, as fast as the events are taken.
  std::string message{};
};

}  // namespace seda::builtin
