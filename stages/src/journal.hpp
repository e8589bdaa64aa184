#pragma once

#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "seda/stages/options.hpp"
#include "seda/stages/text.hpp"

namespace seda::detail {

// A pipeline's log, and the errors for its report. Thread-safe.
class Journal {
 public:
  explicit Journal(LogSink sink) : sink_{std::move(sink)} {}

  void log(std::string_view message) noexcept;

  // Also logs it.
  void add_error(const std::string& message);
  [[nodiscard]] std::vector<std::string> errors();

 private:
  std::mutex sink_mutex_;
  const LogSink sink_;

  std::mutex errors_mutex_;  // Apart from the sink's, so that a sink may ask for a report.
  std::vector<std::string> errors_;
};

}  // namespace seda::detail
