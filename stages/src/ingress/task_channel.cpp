#include "seda/stages/detail/task_channel.hpp"

#include "seda/scheduler/queue/queue.hpp"
#include "seda/stages/errors.hpp"

namespace seda::detail {
namespace {

// A worker runs the tasks of one executor only, so this is never reset.
thread_local const TaskChannel* channel_of_this_thread = nullptr;

}  // namespace

void TaskChannel::run(Task& task, const std::stop_token& stop) const {
  channel_of_this_thread = this;
  task(stop);
}

bool TaskChannel::running_in_this_thread() const { return channel_of_this_thread == this; }

SendStatus TaskChannel::send(Task& task, Duration patience,
                             const std::shared_ptr<Request>& request) {
  if (running_in_this_thread() && (!sheds_ || channel_->reader()->closed())) {
    return send_from_worker(task, request);
  }
  if (channel_->refuses_this_thread()) {
    if (request) {
      channel_->pending_requests().open(request)->lose(scheduler::Outcome::abandoned);
    }
    return SendStatus::closed;
  }
  return request ? channel_->send<Task>(std::move(task), patience, request)
                 : channel_->send<Task>(std::move(task), patience);
}

// Bypasses the input, which may be closed: the queue cannot finish while a task is running.
SendStatus TaskChannel::send_from_worker(Task& task, const std::shared_ptr<Request>& request) {
  std::unique_lock lock{worker_mutex_};
  if (!worker_outbox_) {
    worker_edge_.queue = channel_->reader();
    worker_outbox_.emplace(worker_edge_, never_blocked_).ignore_capacity();
  }
  const scheduler::Queue& queue = *worker_edge_.queue;
  if (std::cmp_greater_equal(queue.occupancy().events, queue.options().capacity + overdraft)) {
    return SendStatus::full;
  }
  if (!request) {
    WriterOf<Task>{*worker_outbox_}.put(std::move(task), 0);
    return SendStatus::accepted;
  }
  // A request that is already cancelled ends as it is opened, and its completion may post a task.
  lock.unlock();
  const scheduler::EventContextPtr context = channel_->pending_requests().open(request);
  lock.lock();
  WriterOf<Task>{*worker_outbox_}.put(std::move(task), 0, context);
  return SendStatus::accepted;
}

void TaskChannel::post(Task& task) {
  if (const SendStatus status = send(task, Duration::max(), nullptr);
      status != SendStatus::accepted) {
    throw RequestError{refusal(status)};
  }
}

void TaskChannel::submit(Task& task, Duration patience, const std::shared_ptr<Request>& request) {
  if (send(task, patience, request) == SendStatus::full && !request->has_ended()) {
    throw RequestError{refusal(SendStatus::full)};
  }
}

void TaskChannel::add_promised_work(int change) {
  if (promised_.fetch_add(change) == -change) {
    const std::scoped_lock lock{mutex_};
    ++rounds_;
    none_promised_.notify_all();
  }
}

// Promised work becomes a task before its count is dropped, and a task adds its promised work
// before it ends. So the executor is idle if the queue was, and nothing was promised meanwhile.
bool TaskChannel::wait_idle(Duration patience) {
  if (running_in_this_thread()) {
    throw std::logic_error{"seda: a task cannot wait for its own executor to be idle"};
  }
  const TimePoint deadline = after(patience);
  const std::shared_ptr<scheduler::Queue> queue = channel_->reader();
  while (true) {
    std::unique_lock lock{mutex_};
    if (!none_promised_.wait_until(lock, deadline, [this] { return promised_ == 0; })) {
      return false;
    }
    const std::uint64_t rounds = rounds_;
    lock.unlock();
    if (!queue->wait_until_idle(deadline)) {
      return false;
    }
    lock.lock();
    if (promised_ == 0 && rounds_ == rounds) {
      return true;
    }
  }
}

void* TaskChannel::attachment(std::shared_ptr<void> (*make)()) {
  const std::scoped_lock lock{mutex_};
  if (!attachment_) {
    attachment_ = make();
  }
  return attachment_.get();
}

}  // namespace seda::detail
