#pragma once

#include <stdexcept>

namespace seda::cli {

inline constexpr int exit_success = 0;
inline constexpr int exit_failure = 1;  // Unhandled failures, or an input or output error.
inline constexpr int exit_usage = 2;    // A bad command line or pipeline file.
inline constexpr int exit_abandoned = 3;

class UsageError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace seda::cli
