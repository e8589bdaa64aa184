#pragma once

#include <boost/asio/associated_cancellation_slot.hpp>
#include <boost/asio/associated_executor.hpp>
#include <boost/asio/async_result.hpp>
#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/post.hpp>
#include <exception>
#include <memory>
#include <stop_token>
#include <type_traits>
#include <utility>

#include "seda/asio/coroutine.hpp"
#include "seda/stages/executor.hpp"

namespace seda {

namespace detail {

template <class Reply>
struct ReplySignature : std::type_identity<void(std::exception_ptr, Reply)> {
  static_assert(std::is_default_constructible_v<Reply>,
                "seda: Asio needs a reply that can be made empty, to go with an error");
};

template <>
struct ReplySignature<void> : std::type_identity<void(std::exception_ptr)> {};

// A request that ends by posting an Asio completion handler.
template <class Reply, class Completion>
class AsioRequest final : public AwaitedRequest<Reply> {
 public:
  // `cancel` is the source of the token in `terms`. A stop on the token `also` fires `cancel` too.
  AsioRequest(const Terms& terms, ServiceId service, Completion completion, std::stop_source cancel,
              const std::stop_token& also)
      : AwaitedRequest<Reply>{terms, service},
        work_{boost::asio::get_associated_executor(completion)},
        completion_{std::move(completion)},
        forwarder_{also, StopForwarder{std::move(cancel)}} {}

 private:
  void on_value([[maybe_unused]] void* value) override {
    if constexpr (std::is_void_v<Reply>) {
      complete(nullptr);
    } else {
      complete(nullptr, this->take(value));
    }
  }

  // If there is no memory to post the handler, nothing else could end the request.
  // NOLINTNEXTLINE(bugprone-exception-escape)
  void on_error(const std::exception_ptr& error) noexcept override {
    if constexpr (std::is_void_v<Reply>) {
      complete(error);
    } else {
      complete(error, Reply{});
    }
  }

  template <class... Values>
  void complete(const std::exception_ptr& error, Values... values) {
    const auto loop = std::move(loop_);
    const auto work = std::move(work_);
    boost::asio::post(work.get_executor(), [completion = std::move(completion_), error,
                                            ... held = std::move(values)]() mutable {
      boost::asio::get_associated_cancellation_slot(completion).clear();
      std::move(completion)(error, std::move(held)...);
    });
  }

  // Keeps the loop of an async stage that asks alive. The stage may end as soon as the completion
  // is posted, while `work_` still uses the loop.
  std::shared_ptr<IoLoop> loop_ = AsioLoop::of_this_thread();
  boost::asio::executor_work_guard<boost::asio::associated_executor_t<Completion>> work_;
  Completion completion_;
  std::stop_callback<StopForwarder> forwarder_;
};

// Returns a stop source that fires when the operation is cancelled. The caller forwards the token
// in `terms` to it. The source has no state if neither can fire.
template <class Completion>
std::stop_source cancellation_of(Completion& completion, const Terms& terms) {
  auto slot = boost::asio::get_associated_cancellation_slot(completion);
  if (!slot.is_connected() && !terms.stop.stop_possible()) {
    return std::stop_source{std::nostopstate};
  }
  std::stop_source cancel;
  if (slot.is_connected()) {
    slot.assign([cancel](boost::asio::cancellation_type) { cancel.request_stop(); });
  }
  return cancel;
}

}  // namespace detail

// Service::try_ask as an Asio operation, with the signature `void(std::exception_ptr, Reply)`.
// Cancelling the operation cancels the request.
template <class In, class Reply, class Token>
auto async_ask(const Service<In, Reply>& service, std::type_identity_t<In> event,
               const Terms& terms, Token&& token) {
  const auto initiate = [service, terms]<class Completion>(Completion completion, In sent) {
    const std::stop_source cancel = detail::cancellation_of(completion, terms);
    service.template start<detail::AsioRequest<Reply, Completion>>(
        std::move(sent), {cancel.get_token(), terms.deadline}, {}, std::move(completion), cancel,
        terms.stop);
  };
  return boost::asio::async_initiate<Token, typename detail::ReplySignature<Reply>::type>(
      initiate, token, std::move(event));
}

template <class In, class Reply, class Token>
auto async_ask(const Service<In, Reply>& service, std::type_identity_t<In> event, Token&& token) {
  return async_ask(service, std::move(event), Terms{}, std::forward<Token>(token));
}

// Executor::submit as an Asio operation. This is how a coroutine calls code that blocks.
template <class Function, class Token>
auto async_submit(const Executor& executor, Function function, const Terms& terms, Token&& token) {
  using Result = detail::TaskResult<Function>;
  const auto initiate = [tasks = executor.task_channel(), terms]<class Completion>(
                            Completion completion, Function call) {
    const std::stop_source cancel = detail::cancellation_of(completion, terms);
    const auto request = std::make_shared<detail::AsioRequest<Result, Completion>>(
        Terms{cancel.get_token(), terms.deadline}, detail::no_service, std::move(completion),
        cancel, terms.stop);
    Task task = detail::answering(request, std::move(call));
    tasks->submit(task, {}, request);
  };
  return boost::asio::async_initiate<Token, typename detail::ReplySignature<Result>::type>(
      initiate, token, std::move(function));
}

template <class Function, class Token>
auto async_submit(const Executor& executor, Function function, Token&& token) {
  return async_submit(executor, std::move(function), Terms{}, std::forward<Token>(token));
}

}  // namespace seda
