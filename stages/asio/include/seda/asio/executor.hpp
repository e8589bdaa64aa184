#pragma once

#include <boost/asio/execution.hpp>
#include <boost/asio/execution_context.hpp>
#include <memory>
#include <stdexcept>
#include <utility>

#include "seda/stages/executor.hpp"

namespace seda {

// Lets Asio run its handlers on an Executor, which must outlive this object and every Asio object
// made with it. Thread-safe. Once the executor has stopped, handlers are destroyed without being
// called.
class AsioExecutor {
  using Blocking = boost::asio::execution::blocking_t;
  using Work = boost::asio::execution::outstanding_work_t;

 public:
  // Throws std::invalid_argument if the executor may turn tasks away, since Asio cannot be told.
  explicit AsioExecutor(const Executor& executor)
      : tasks_{executor.task_channel().get()},
        context_{static_cast<boost::asio::execution_context*>(tasks_->attachment([] {
          return std::shared_ptr<void>{std::make_shared<boost::asio::execution_context>()};
        }))} {
    if (tasks_->sheds()) {
      throw std::invalid_argument{"seda: an executor for Asio must wait while its queue is full"};
    }
  }

  AsioExecutor(const AsioExecutor& other) noexcept : AsioExecutor{other, other.tracked_} {}
  AsioExecutor(AsioExecutor&& other) noexcept
      : tasks_{other.tasks_},
        context_{other.context_},
        tracked_{std::exchange(other.tracked_, false)} {}

  AsioExecutor& operator=(AsioExecutor other) noexcept {
    std::swap(tasks_, other.tasks_);
    std::swap(context_, other.context_);
    std::swap(tracked_, other.tracked_);
    return *this;
  }

  ~AsioExecutor() {
    if (tracked_) {
      tasks_->add_promised_work(-1);
    }
  }

  template <class Function>
  void execute(Function function) const {
    Task task{[call = std::move(function)]() mutable { std::move(call)(); }};
    if (tasks_->send(task, Duration::max(), nullptr) == SendStatus::full) {
      throw RequestError{detail::refusal(SendStatus::full)};
    }
  }

  [[nodiscard]] bool running_in_this_thread() const { return tasks_->running_in_this_thread(); }

  [[nodiscard]] boost::asio::execution_context& query(
      boost::asio::execution::context_t) const noexcept {
    return *context_;
  }
  static constexpr Blocking query(Blocking) noexcept { return Blocking::never; }
  [[nodiscard]] Work query(Work) const noexcept {
    return tracked_ ? Work{Work::tracked} : Work{Work::untracked};
  }

  [[nodiscard]] AsioExecutor require(Blocking::never_t) const { return *this; }
  [[nodiscard]] AsioExecutor require(Work::tracked_t) const { return {*this, true}; }
  [[nodiscard]] AsioExecutor require(Work::untracked_t) const { return {*this, false}; }

  friend bool operator==(const AsioExecutor& a, const AsioExecutor& b) noexcept {
    return a.tasks_ == b.tasks_;
  }

 private:
  AsioExecutor(const AsioExecutor& other, bool tracked) noexcept
      : tasks_{other.tasks_}, context_{other.context_}, tracked_{tracked} {
    if (tracked_) {
      tasks_->add_promised_work(1);
    }
  }

  detail::TaskChannel* tasks_;
  boost::asio::execution_context* context_;
  bool tracked_ = false;  // A tracked copy keeps the executor from being idle.
};

}  // namespace seda
