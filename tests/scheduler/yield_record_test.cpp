#include "seda/scheduler/pool/yield_record.hpp"

#include "support/pipelines.hpp"

namespace test {
namespace {

// The share of ten seconds that a thread spends in yields, if it tries one each 10 µs.
double share_in_yields(const std::function<seda::Duration(int nth)>& length_of) {
  seda::scheduler::YieldRecord record;
  const seda::TimePoint start{1h};
  seda::Duration yielding{};
  int nth = 0;
  for (seda::TimePoint now = start; now < start + 10s; now += 10us) {
    if (record.allows(now)) {
      const seda::Duration length = length_of(++nth);
      record.add(now, now + length);
      now += length;
      yielding += length;
    }
  }
  return seda::to_seconds(yielding) / 10;
}

}  // namespace

TEST_CASE("a thread all but stops yielding beside a hog, and goes on after an accident") {
  CHECK(share_in_yields([](int) { return 3ms; }) < 0.01);
  CHECK(share_in_yields([](int nth) { return nth % 10'000 == 0 ? 3000us : 10us; }) > 0.49);
}

}  // namespace test
