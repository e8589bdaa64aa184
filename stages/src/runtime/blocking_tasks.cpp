#include "blocking_tasks.hpp"

#include <future>
#include <system_error>

#include "seda/scheduler/os/thread.hpp"

namespace seda::detail {

bool BlockingTasks::start(const std::function<void()>& job) {
  std::erase_if(blocking_tasks_, [](Running& old) {
    const bool done = old.done.is_notified();
    if (done) {
      old.thread.join();
    }
    return done;
  });
  Running& added = blocking_tasks_.emplace_back();
  try {
    added.thread = scheduler::start_thread(
        thread_name_, [task = std::packaged_task<void()>{job}, &done = added.done]() mutable {
          task();  // What the task throws stays in the task, and ends nothing else.
          done.notify();
        });
    return true;
  } catch (const std::system_error&) {
    blocking_tasks_.pop_back();
    return false;
  }
}

void BlockingTasks::run(const std::function<void()>& job, Duration patience) {
  if (!start(job)) {
    job();
  } else if (blocking_tasks_.back().done.wait_until(after(patience))) {
    blocking_tasks_.back().thread.join();
    blocking_tasks_.pop_back();
  }
}

void BlockingTasks::join() {
  for (Running& job : blocking_tasks_) {
    job.thread.join();
  }
  blocking_tasks_.clear();
}

}  // namespace seda::detail
