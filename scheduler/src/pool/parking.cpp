#include "seda/scheduler/pool/parking.hpp"

#include <algorithm>

namespace seda::scheduler {

void Parking::enlist(Wakeup& wakeup) {
  const std::scoped_lock lock{mutex_};
  sleepers_.push_back(&wakeup);
  --awake_;
  if (dismissed()) {
    pop()->notify();
  }
}

bool Parking::withdraw(Wakeup& wakeup) {
  const std::scoped_lock lock{mutex_};
  return std::erase(sleepers_, &wakeup) > 0;
}

bool Parking::wants_another(std::int64_t runs) const {
  const std::int64_t running = awake();
  return running < limit() && (running == 0 || waking_.load() < runs);
}

Wakeup* Parking::pop() {
  Wakeup* sleeper = sleepers_.back();
  sleepers_.pop_back();
  ++awake_;
  ++waking_;
  return sleeper;
}

void Parking::wake(std::int64_t runs) {
  // `left` bounds the loop, because `runs` goes stale: workers that resume meanwhile take runs.
  for (std::int64_t left = std::max<std::int64_t>(runs, 1); left > 0 && wants_another(runs);
       --left) {
    std::unique_lock lock{mutex_};
    if (sleepers_.empty() || !wants_another(runs)) {
      return;
    }
    Wakeup* sleeper = pop();
    lock.unlock();  // The sleeper may take this CPU at once, and would then wait for the lock.
    sleeper->notify();
  }
}

bool Parking::wake_one() {
  const std::scoped_lock lock{mutex_};
  if (sleepers_.empty()) {
    return false;
  }
  pop()->notify();
  return true;
}

void Parking::wake_all() {
  const std::scoped_lock lock{mutex_};
  while (!sleepers_.empty()) {
    pop()->notify();
  }
}

void Parking::dismiss() {
  dismissed_ = true;
  wake_all();
}

}  // namespace seda::scheduler
