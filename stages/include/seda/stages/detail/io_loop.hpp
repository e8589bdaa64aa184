#pragma once

// What the engine knows of an async handler. <seda/asio.hpp> has the other side.

#include <exception>
#include <memory>

#include "seda/scheduler/time/running_clock.hpp"
#include "seda/stages/detail/worker_context.hpp"

namespace seda::detail {

// An event that a coroutine has made. The object stays valid until release().
class Delivery {
 public:
  // Each is called once, on a thread that may block. `error` is what send() threw.
  virtual void send(Emitter& emitter) = 0;
  virtual void release(std::exception_ptr error) = 0;

 protected:
  Delivery() = default;
  Delivery(const Delivery&) = default;
  Delivery& operator=(const Delivery&) = default;
  ~Delivery() = default;
};

// Receives the output of one coroutine, on its I/O thread. No call blocks.
class Listener {
 public:
  virtual void on_emit(Delivery& delivery) = 0;

  // `result` may be null, and is never sent if there is an error or a timeout.
  virtual void on_end(Delivery* result, HandlerError error) = 0;

  // The clock by which the timeout runs.
  [[nodiscard]] virtual const scheduler::RunningClock& clock() const = 0;

 protected:
  Listener() = default;
  Listener(const Listener&) = default;
  Listener& operator=(const Listener&) = default;
  ~Listener() = default;
};

// Calls the handler for one event after another, on its loop's thread. Thread-safe.
class Coroutine {
 public:
  Coroutine() = default;
  Coroutine(const Coroutine&) = delete;
  Coroutine& operator=(const Coroutine&) = delete;
  virtual ~Coroutine() = default;

  virtual void start(void* event, Duration timeout) = 0;

  // Cancels the pending operation of the call that was last started, if it has not ended.
  virtual void cancel() = 0;
};

// The event loop of one I/O thread.
class IoLoop {
 public:
  IoLoop() = default;
  IoLoop(const IoLoop&) = delete;
  IoLoop& operator=(const IoLoop&) = delete;
  virtual ~IoLoop() = default;

  // run() returns after stop(), which is thread-safe. If run() throws, it can be called again.
  virtual void run() = 0;
  virtual void stop() = 0;

  // Destroys the coroutines that are still suspended. No other thread may be using the loop.
  virtual void shut_down() = 0;

  virtual std::unique_ptr<Coroutine> make_coroutine(Listener& listener) = 0;
};

}  // namespace seda::detail
