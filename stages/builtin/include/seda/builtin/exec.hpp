#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "seda/builtin/child_keys.hpp"
#include "seda/builtin/children.hpp"
#include "seda/builtin/command.hpp"
#include "seda/stages/emit.hpp"

namespace seda::builtin {

// Passes each record through a command. For `graph.stage<Record>`, with Children::stage_options().
class Exec {
 public:
  enum class Mode : std::uint8_t {
    per_event,
    persistent,  // Children stay, and answer each line with a line.
  };

  // Whether the child reads and writes the record's `message`, or the whole record.
  enum class Format : std::uint8_t { text, json };

  struct Options {
    std::vector<std::string> command;
    Mode mode = Mode::per_event;
    Format format = Format::text;
    std::optional<std::size_t> memory_limit{};
    std::size_t max_output = Children::usual_max_output;
    std::optional<ChildKeys> keys{};  // Keeps each key with one persistent child.
  };

  // Throws std::invalid_argument if the command is not safe or does not suit the mode.
  static Command check(const Options& options);

  // Also throws std::runtime_error if the program is missing.
  explicit Exec(const Options& options);

  Record operator()(const Record& record, Emit<Record>& emit, const std::stop_token& stop) const;

  // Ends the persistent children.
  void flush(const std::stop_token& stop) const { children_->dismiss(stop); }

  // The bytes that the child prints for a record.
  std::string print(const Record& record, Emit<Record>& emit, const std::stop_token& stop) const;

 private:
  [[nodiscard]] std::string input_for(const Record& record) const;

  Command command_;
  Mode mode_;
  Format format_;
  std::optional<ChildKeys> keys_;
  std::shared_ptr<Children> children_;
  std::shared_ptr<std::once_flag> warned_ = std::make_shared<std::once_flag>();
};

}  // namespace seda::builtin
