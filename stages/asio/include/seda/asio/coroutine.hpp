#pragma once

// The part of an async stage that runs on its I/O threads.

#include <boost/asio/awaitable.hpp>
#include <boost/asio/bind_cancellation_slot.hpp>
#include <boost/asio/cancellation_signal.hpp>
#include <boost/asio/co_spawn.hpp>
#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/use_awaitable.hpp>
#include <exception>
#include <functional>
#include <memory>
#include <utility>

#include "seda/stages/detail/io_loop.hpp"

namespace seda::detail {

// Runs one call of a handler at a time, under its timeout. start() and cancel() are thread-safe.
// All else runs on the context's thread.
class AsioCoroutine : public Coroutine {
 public:
  AsioCoroutine(boost::asio::io_context& context, Listener& listener)
      : context_{context}, listener_{listener}, timer_{context} {}

  void start(void* event, Duration timeout) final {
    boost::asio::post(context_, [this, event, timeout] { begin(event, timeout); });
  }

  void cancel() final {
    boost::asio::post(context_, [this] { interrupt(); });
  }

  // Suspends the caller while the dispatcher's thread calls `send(emitter)`. The wait cannot be
  // cancelled, and does not count against the timeout.
  template <class Send>
  boost::asio::awaitable<void> hand_over(Send send) {
    if (timed_out_) {
      throw boost::system::system_error{boost::asio::error::operation_aborted};
    }
    Handover<Send> handover{context_, std::move(send)};
    const auto initiate = [&](auto resume) {
      pause_timeout();
      handover.await(std::move(resume));
      listener_.on_emit(handover);
    };
    co_await boost::asio::async_initiate<const boost::asio::use_awaitable_t<>&, void()>(
        initiate, boost::asio::use_awaitable);
    resume_timeout();
    handover.rethrow();
  }

 protected:
  virtual boost::asio::awaitable<void> call(void* event) = 0;

  // What the last call returned, if anything.
  virtual Delivery* result() = 0;

 private:
  // The coroutine waits on a timer that never expires. So the io_context owns it, like any other
  // suspended coroutine, and destroys it at a stop.
  template <class Send>
  class Handover final : public Delivery {
   public:
    Handover(boost::asio::io_context& context, Send send)
        : send_{std::move(send)}, signal_{context, never} {}

    template <class Resume>
    void await(Resume resume) {
      signal_.async_wait([held = std::move(resume)](auto /*aborted*/) mutable { held(); });
    }

    void rethrow() const {
      if (error_) {
        std::rethrow_exception(error_);
      }
    }

   private:
    void send(Emitter& emitter) override { send_(emitter); }

    void release(std::exception_ptr error) override {
      error_ = std::move(error);
      const auto executor = signal_.get_executor();
      boost::asio::post(executor, [this] { signal_.cancel(); });
    }

    Send send_;
    boost::asio::steady_timer signal_;
    std::exception_ptr error_;
  };

  void begin(void* event, Duration timeout) {
    running_ = true;
    timed_out_ = false;
    time_left_ = timeout;
    resume_timeout();
    const auto end = [this](std::exception_ptr error) {
      running_ = false;
      pause_timeout();
      listener_.on_end(result(),
                       {.error = timed_out_ ? nullptr : std::move(error), .timed_out = timed_out_});
    };
    boost::asio::co_spawn(context_, call(event),
                          boost::asio::bind_cancellation_slot(signal_.slot(), end));
  }

  void interrupt() {
    if (running_) {
      signal_.emit(boost::asio::cancellation_type::terminal);
    }
  }

  void pause_timeout() {
    if (pauses_++ == 0 && time_left_ != Duration::max()) {
      time_left_ = deadline_ - listener_.clock().now();
      timer_.cancel();
    }
  }

  void resume_timeout() {
    if (--pauses_ > 0 || time_left_ == Duration::max()) {
      return;
    }
    deadline_ = listener_.clock().after(time_left_);
    await_deadline(time_left_);
  }

  void await_deadline(Duration left) {
    timer_.expires_at(after(left));
    timer_.async_wait([this](const boost::system::error_code& aborted) {
      // The timer may have expired just before it was paused or set again.
      if (aborted || pauses_ > 0 || time_left_ == Duration::max()) {
        return;
      }
      if (const Duration rest = deadline_ - listener_.clock().now(); rest > Duration{}) {
        await_deadline(rest);  // The process has been paused.
      } else {
        timed_out_ = true;
        interrupt();
      }
    });
  }

  boost::asio::io_context& context_;
  Listener& listener_;
  boost::asio::cancellation_signal signal_;
  boost::asio::steady_timer timer_;
  Duration time_left_{};
  TimePoint deadline_;  // On the listener's clock.
  int pauses_ = 1;      // The timeout is paused between calls.
  bool running_ = false;
  bool timed_out_ = false;
};

class AsioLoop final : public IoLoop,
                       public std::enable_shared_from_this<AsioLoop>,
                       boost::asio::io_context {
 public:
  using Maker = std::function<std::unique_ptr<Coroutine>(io_context&, Listener&)>;

  explicit AsioLoop(Maker maker) : io_context{1}, maker_{std::move(maker)} {}

  // Null, except on the I/O thread of an async stage.
  static std::shared_ptr<IoLoop> of_this_thread() { return running().lock(); }

  void run() override {
    running() = weak_from_this();
    const auto keep_running = boost::asio::make_work_guard(get_executor());
    io_context::run();
  }

  void stop() override { io_context::stop(); }
  void shut_down() override { shutdown(); }

  std::unique_ptr<Coroutine> make_coroutine(Listener& listener) override {
    return maker_(*this, listener);
  }

 private:
  static std::weak_ptr<IoLoop>& running() {
    thread_local std::weak_ptr<IoLoop> loop;
    return loop;
  }

  Maker maker_;
};

}  // namespace seda::detail
