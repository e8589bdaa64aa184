#pragma once

#include <string_view>

#include "seda/stages/options.hpp"

namespace seda::builtin {

// Where Write puts its bytes. Not thread-safe. Every error is a std::system_error that names the
// file.
class Output {
 public:
  Output() = default;
  Output(const Output&) = delete;
  Output& operator=(const Output&) = delete;
  virtual ~Output() = default;

  // Shortens `lines` as they are accepted, so that after an error it holds what was not written.
  virtual void write(std::string_view& lines) = 0;

  // Makes what has been written safe from a crash of the machine.
  virtual void sync() = 0;

  // Called after the last write, unless a write has failed.
  virtual void flush() = 0;

  // Called after every stage has ended.
  virtual void conclude(bool /*run_succeeded*/, const LogSink& /*log*/) {}

  [[nodiscard]] virtual bool is_terminal() const { return false; }
};

}  // namespace seda::builtin
