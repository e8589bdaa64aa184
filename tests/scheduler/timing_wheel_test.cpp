#include "seda/scheduler/time/timing_wheel.hpp"

#include <map>
#include <random>

#include "support/pipelines.hpp"

namespace test {

using seda::Duration;
using seda::TimePoint;
using seda::scheduler::Alarm;
using seda::scheduler::AlarmPtr;

TEST_CASE("a wheel gives up each alarm once, in order, never early and at most a tick late") {
  constexpr Duration tick = 66us;
  std::mt19937_64 random{1};
  const auto any_span = [&] { return Duration{random() >> (12 + (random() % 45))}; };
  TimePoint now{1h};
  seda::scheduler::TimingWheel wheel{now};
  std::map<AlarmPtr, TimePoint> pending;
  int rung = 0;
  for (int step = 0; step < 20'000; ++step) {
    const auto alarm = std::make_shared<Alarm>();
    wheel.add(alarm, pending[alarm] = step % 100 == 0 ? seda::never : now + any_span());
    if (step % 3 == 0) {
      const auto victim = pending.extract(pending.begin());
      REQUIRE(wheel.remove(*victim.key()) == victim.key());
      REQUIRE(wheel.remove(*victim.key()) == nullptr);
    }
    if (step % 10 != 0) {
      continue;
    }
    now += any_span() / 100;
    TimePoint last;
    for (const AlarmPtr& due : wheel.take_due(now)) {
      REQUIRE(pending.at(due) <= now);
      REQUIRE(std::exchange(last, pending.at(due)) <= pending.at(due));
      rung += static_cast<int>(pending.erase(due));
    }
    TimePoint first = seda::never;
    for (const auto& [waiting, due] : pending) {
      first = std::min(first, due);
    }
    REQUIRE(first > now - tick);
    REQUIRE(wheel.next() - tick <= first);
    REQUIRE(wheel.next() > now);
  }
  CHECK(rung > 10'000);
  CHECK(wheel.take_all().size() == pending.size());
}

}  // namespace test
