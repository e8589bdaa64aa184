#include "seda/scheduler/pool/linger.hpp"

#include <thread>

#include "seda/scheduler/pool/yield_record.hpp"

namespace seda::scheduler {

bool try_yield() {
  thread_local YieldRecord record;
  const TimePoint began = Clock::now();
  if (!record.allows(began)) {
    return false;
  }
  std::this_thread::yield();
  record.add(began, Clock::now());
  return true;
}

}  // namespace seda::scheduler
