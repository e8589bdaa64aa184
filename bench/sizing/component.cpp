#include "component.hpp"

#include <array>
#include <random>
#include <thread>

#include "harness.hpp"

namespace bench {

using namespace std::chrono_literals;

const char* name_of(Nature nature) {
  constexpr std::array names{"cpu", "mixed", "slots", "thrash", "blocking"};
  return names.at(static_cast<std::size_t>(nature));
}

int Component::operator()(int event) {
  const double scale = draw_scale();
  const auto scaled = [scale](seda::Duration time) {
    return std::chrono::round<seda::Duration>(time * scale);
  };
  const double crowding = ++inside_ / 16.0;
  switch (nature_.load()) {
    case Nature::cpu: burn(scaled(1ms)); break;
    case Nature::mixed:
      burn(scaled(200us));
      std::this_thread::sleep_for(scaled(5ms));
      break;
    case Nature::slots:
      take_slot();
      std::this_thread::sleep_for(scaled(2ms));
      free_slot();
      break;
    case Nature::thrash:
      std::this_thread::sleep_for(scaled(2ms) * (1 + crowding * crowding));
      break;
    case Nature::blocking: std::this_thread::sleep_for(scaled(10ms)); break;
  }
  --inside_;
  return event;
}

// Its mean is 1.
double Component::draw_scale() const {
  thread_local std::minstd_rand random{std::random_device{}()};
  switch (noise_) {
    case Noise::exponential: return std::exponential_distribution{1.0}(random);
    case Noise::heavy_tailed: return std::lognormal_distribution{-0.72, 1.2}(random);
    case Noise::none: break;
  }
  return 1;
}

void Component::take_slot() {
  std::unique_lock lock{mutex_};
  slot_free_.wait(lock, [this] { return free_slots_ > 0; });
  --free_slots_;
}

void Component::free_slot() {
  const std::scoped_lock lock{mutex_};
  ++free_slots_;
  slot_free_.notify_one();
}

}  // namespace bench
