#pragma once

#include <string_view>
#include <vector>

namespace seda::cli {

class Invocation;

struct Flag {
  std::string_view name;
  std::string_view value;  // Empty for a switch.
  std::string_view help;
  std::string_view letter{};  // The short form, if there is one.
};

inline constexpr Flag help_flag{"help", "", "Show this help", "h"};

// Describes a command. The parser, the help and the manual page are all driven by this.
struct Command {
  std::string_view name;
  std::string_view operand;  // Empty if it takes none.
  std::string_view summary;
  int (*act)(const Invocation&);  // Returns the exit status.
  std::vector<Flag> flags{};      // Each command also takes `help_flag`.
};

std::vector<Command> commands();

}  // namespace seda::cli
