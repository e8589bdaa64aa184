#include "journal.hpp"

#include <cstdio>

namespace seda::detail {

void Journal::log(std::string_view message) noexcept {
  try {
    const std::string line = printable(message);
    const std::lock_guard lock{sink_mutex_};
    if (sink_) {
      sink_(line);
    } else {
      std::fputs(("seda: " + line + "\n").c_str(), stderr);
    }
  } catch (...) {  // NOLINT(bugprone-empty-catch): there is nowhere left to say so.
  }
}

void Journal::add_error(const std::string& message) {
  {
    const std::lock_guard lock{errors_mutex_};
    errors_.push_back(message);
  }
  log(message);
}

std::vector<std::string> Journal::errors() {
  const std::lock_guard lock{errors_mutex_};
  return errors_;
}

}  // namespace seda::detail
