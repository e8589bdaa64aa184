#include "io_pool.hpp"

#include "seda/scheduler/os/thread.hpp"

namespace seda::detail {

void IoPool::grow_to(std::size_t threads) {
  const std::scoped_lock lock{mutex_};
  while (members_.size() < threads && !stopped_) {
    members_.reserve(members_.size() + 1);
    Member member{handler_.make_loop(), {}};
    member.thread = scheduler::start_thread(name_, [this, &loop = *member.loop] { run(loop); });
    members_.push_back(std::move(member));
    ++size_;
  }
}

// An exception can come only from work that the handler has left on the loop, outside any event.
void IoPool::run(IoLoop& loop) {
  pipeline_.enter_thread();
  const scheduler::TimeMeter::Member time{meter_};
  while (true) {
    try {
      loop.run();
      return;
    } catch (...) {
      failure_reporter_.report_outside_event(std::current_exception());
    }
  }
}

IoLoop& IoPool::loop(std::size_t index) {
  const std::scoped_lock lock{mutex_};
  return *members_[index].loop;
}

void IoPool::stop() {
  const std::scoped_lock lock{mutex_};
  stopped_ = true;
  for (const Member& member : members_) {
    member.loop->stop();
  }
}

void IoPool::join() {
  stop();
  for (Member& member : members_) {
    if (member.thread.joinable()) {
      member.thread.join();
    }
  }
  for (const Member& member : members_) {
    member.loop->shut_down();
  }
}

}  // namespace seda::detail
