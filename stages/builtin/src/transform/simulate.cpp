#include "seda/builtin/simulate.hpp"

#include <algorithm>
#include <atomic>
#include <functional>
#include <mutex>
#include <queue>
#include <stdexcept>
#include <vector>

#include "seda/scheduler/os/thread_probe.hpp"
#include "seda/scheduler/time/sleep.hpp"

namespace seda::builtin {
namespace {

void burn(Duration cpu, const std::stop_token& stop) {
  thread_local const scheduler::ThreadProbe probe;
  const Duration until = probe.cpu_time() + cpu;
  while (probe.cpu_time() < until && !stop.stop_requested()) {
  }
}

bool is_due(std::uint64_t number, std::uint64_t every) { return every != 0 && number % every == 0; }

}  // namespace

class Simulate::Component {
 public:
  explicit Component(Options options) : options_{options} {}

  void serve(const std::stop_token& stop) {
    const std::uint64_t number = ++arrived_;
    if (is_due(number, options_.hang_every)) {
      scheduler::sleep_until(never, {});
    }
    ++inside_;
    if (options_.cpu > Duration{}) {
      burn(options_.cpu, stop);
    }
    if (options_.sleep > Duration{}) {
      scheduler::sleep_until(book(sleep_time()), stop);
    }
    --inside_;
    if (stop.stop_requested()) {
      throw std::runtime_error{"interrupted"};
    }
    if (is_due(number, options_.fail_every)) {
      throw std::runtime_error{"simulated failure"};
    }
  }

 private:
  [[nodiscard]] Duration sleep_time() const {
    constexpr double longest = 1e9;
    const double crowding = options_.thrash == 0 ? 0
                                                 : static_cast<double>(inside_.load()) /
                                                       static_cast<double>(options_.thrash);
    return from_seconds(std::min(longest, to_seconds(options_.sleep) * (1 + crowding * crowding)));
  }

  // Takes the slot that is free first, and returns when the sleep in it ends.
  TimePoint book(Duration sleep) {
    TimePoint begin = Clock::now();
    if (options_.slots == 0) {
      return begin + sleep;
    }
    const std::scoped_lock lock{mutex_};
    if (!taken_until_.empty() &&
        (taken_until_.size() == options_.slots || taken_until_.top() <= begin)) {
      begin = std::max(begin, taken_until_.top());
      taken_until_.pop();
    }
    const TimePoint end = begin + std::min(sleep, never - begin);
    taken_until_.push(end);
    return end;
  }

  const Options options_;
  std::atomic<std::uint64_t> arrived_{0};
  std::atomic<std::uint64_t> inside_{0};

  std::mutex mutex_;
  std::priority_queue<TimePoint, std::vector<TimePoint>, std::greater<>> taken_until_;
};

Simulate::Simulate(Options options) : component_{std::make_shared<Component>(options)} {}

Record Simulate::operator()(Record& record, const std::stop_token& stop) const {
  component_->serve(stop);
  return std::move(record);
}

}  // namespace seda::builtin
