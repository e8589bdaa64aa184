#include "blocking_tasks.hpp"

#include <future>
#include <system_error>

#include "seda/scheduler/os/thread.hpp"

namespace seda::detail {

bool BlockingTasks::start(const std::function<void()>& job) {
  std::erase_if(running_, [](Running& old) {
    const bool done = old.done.is_notified();
    if (done) {
      old.thread.join();
    }
    return done;
  });
  Running& added = running_.emplace_back();
  try {
    added.thread = scheduler::start_thread(
        thread_name_, [task = std::packaged_task<void()>{job}, &done = added.done]() mutable {
          task();  // The packaged_task swallows what the job throws.
          done.notify();
        });
    return true;
  } catch (const std::system_error&) {
    running_.pop_back();
    return false;
  }
}

void BlockingTasks::run(const std::function<void()>& job, Duration patience) {
  if (!start(job)) {
    job();
  } else if (running_.back().done.wait_until(after(patience))) {
    running_.back().thread.join();
    running_.pop_back();
  }
}

void BlockingTasks::join() {
  for (Running& job : running_) {
    job.thread.join();
  }
  running_.clear();
}

}  // namespace seda::detail
