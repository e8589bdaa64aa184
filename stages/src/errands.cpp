#include "errands.hpp"

#include <system_error>

#include "seda/scheduler/thread.hpp"

namespace seda::detail {

bool Errands::start(const std::function<void()>& errand) {
  std::erase_if(errands_, [](Errand& old) {
    const bool done = old.done.wait_for(Duration{}) == std::future_status::ready;
    if (done) {
      old.thread.join();
    }
    return done;
  });
  const auto task = std::make_shared<std::packaged_task<void()>>(errand);
  Errand& added = errands_.emplace_back(task->get_future());
  try {
    added.thread = scheduler::start_thread(thread_name_, [task] { (*task)(); });
    return true;
  } catch (const std::system_error&) {
    errands_.pop_back();
    return false;
  }
}

void Errands::run(const std::function<void()>& errand, Duration patience) {
  if (start(errand)) {
    errands_.back().done.wait_for(patience);
  } else {
    errand();
  }
}

void Errands::join() {
  for (Errand& errand : errands_) {
    errand.thread.join();
  }
  errands_.clear();
}

}  // namespace seda::detail
