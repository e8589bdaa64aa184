#include "journal.hpp"

#include <cxxabi.h>

#include <boost/core/demangle.hpp>
#include <cstdio>

#include "seda/stages/text.hpp"

namespace seda::detail {

std::string describe(const std::exception_ptr& error) {
  try {
    std::rethrow_exception(error);
  } catch (const std::exception& exception) {
    return exception.what();
  } catch (...) {
    return "an exception of type " +
           boost::core::demangle(abi::__cxa_current_exception_type()->name());
  }
}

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
