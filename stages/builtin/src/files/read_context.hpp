#pragma once

#include <stop_token>

#include "seda/builtin/read.hpp"

namespace seda::builtin {

// What all the files of one `read` share. Only the source's own thread may emit events.
struct ReadContext {
  // Whether the same files will be read again: later in this run, or in the next.
  [[nodiscard]] bool continues() const { return options.follow || options.checkpoint; }

  const Read::Options& options;
  SourceEmit<Record>& emit;
  std::stop_token stop;
};

}  // namespace seda::builtin
