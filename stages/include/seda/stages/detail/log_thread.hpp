#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <string_view>
#include <thread>

#include "seda/stages/options.hpp"

namespace seda::detail {

// Makes the writes to a log one after another, on a thread of its own, so that a log that blocks
// holds up nobody. It has a thread only while there is something to write. Thread-safe.
class LogThread {
 public:
  using Write = std::move_only_function<void()>;

  static constexpr std::size_t capacity = 1000;  // Further writes are dropped.

  // `tell` gets a line about the writes that were dropped, in their place.
  explicit LogThread(LogSink tell);
  LogThread(const LogThread&) = delete;
  LogThread& operator=(const LogThread&) = delete;

  // Leaves the thread behind unless all is written. Call flush() first if writes refer to anything.
  ~LogThread();

  // What `write` throws is ignored. Only if the system refuses a thread does the caller make it.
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
