#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "seda/stages/detail/log_thread.hpp"
#include "seda/stages/options.hpp"
#include "seda/stages/text.hpp"

namespace seda::detail {

// A pipeline's log, and the errors for its report. Thread-safe.
class Journal {
 public:
  // An empty `sink` means standard error. `enter_thread` is called before each call of a user's
  // sink.
  Journal(LogSink sink, std::function<void()> enter_thread);

  // Does not wait for the sink.
  void log(std::string_view message) noexcept;

  // See LogThread.
  bool flush(Duration patience) { return thread_.flush(patience); }

  // Waits until a user's sink has every line, since it may refer to objects about to be destroyed.
  void join();

  // Also logs the message.
  void add_error(const std::string& message);
  [[nodiscard]] std::vector<std::string> errors();

 private:
  const bool has_own_sink_;
  const std::shared_ptr<const LogSink> sink_;
  LogThread thread_;

  std::mutex errors_mutex_;
  std::vector<std::string> errors_;
};

}  // namespace seda::detail
