#pragma once

#include <array>
#include <stdexcept>
#include <string_view>

namespace seda::cli {

inline constexpr int exit_success = 0;
inline constexpr int exit_failure = 1;
inline constexpr int exit_usage = 2;
inline constexpr int exit_abandoned = 3;
inline constexpr int exit_unread = 4;

struct ExitStatus {
  int number;
  std::string_view meaning;
};

inline constexpr auto exit_statuses =
    std::to_array<ExitStatus>({{exit_success, "Success"},
                               {exit_failure, "Unhandled failures, or an input or output error"},
                               {exit_usage, "Bad usage or a bad pipeline file"},
                               {exit_abandoned, "Events were abandoned at a stop"},
                               {exit_unread, "The run was stopped before the end of its input"}});

// Ends the command with `exit_usage`.
class UsageError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace seda::cli
