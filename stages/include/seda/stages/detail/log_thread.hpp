#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <string_view>
#include <thread>

#include "seda/stages/options.hpp"

namespace seda::detail {

// Runs the writes to a log one after another, on a thread of its own, so that a log that blocks
// holds up nobody. The thread exists only while there is something to write. Thread-safe.
class LogThread {
 public:
  using Write = std::move_only_function<void()>;

  static constexpr std::size_t capacity = 1000;  // Further writes are dropped.

  // `on_dropped` gets a line that counts the dropped writes, at the point where they were dropped.
  explicit LogThread(LogSink on_dropped);
  LogThread(const LogThread&) = delete;
  LogThread& operator=(const LogThread&) = delete;

  // Detaches the thread unless all is written. Call flush() first if the writes hold references.
  ~LogThread();

  // What `write` throws is ignored. It runs on the caller's thread only if no thread can be
  // started.
  void post(Write write);

  // Waits until all is written. False if that takes longer than `patience`.
  bool flush(Duration patience);

 private:
  struct State;

  std::shared_ptr<State> state_;
  std::thread thread_;  // Guarded by the state's lock.
};

// Writes as much of `text` as the stream will ever take. Unlike stdio, it holds no lock meanwhile
// that the rest of the program, or its exit, would wait for.
void write_to_log_stream(int descriptor, std::string_view text);

}  // namespace seda::detail
