#include "blocking_tasks.hpp"

#include <future>
#include <system_error>

#include "seda/scheduler/os/thread.hpp"

namespace seda::detail {

bool Errands::start(const std::function<void()>& errand) {
  std::erase_if(errands_, [](Errand& old) {
    const bool done = old.done.is_notified();
    if (done) {
      old.thread.join();
    }
    return done;
  });
  Errand& added = errands_.emplace_back();
  try {
    added.thread = scheduler::start_thread(
        thread_name_, [task = std::packaged_task<void()>{errand}, &done = added.done]() mutable {
          task();  // What the errand throws stays in the task, and ends nothing else.
          done.notify();
        });
    return true;
  } catch (const std::system_error&) {
    errands_.pop_back();
    return false;
  }
}

void Errands::run(const std::function<void()>& errand, Duration patience) {
  if (!start(errand)) {
    errand();
  } else if (errands_.back().done.wait_until(after(patience))) {
    errands_.back().thread.join();
    errands_.pop_back();
  }
}

void Errands::join() {
  for (Errand& errand : errands_) {
    errand.thread.join();
  }
  errands_.clear();
}

}  // namespace seda::detail
