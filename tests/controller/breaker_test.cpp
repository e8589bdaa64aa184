#include "seda/controller/breaker.hpp"

#include <doctest/doctest.h>

namespace test {

using namespace std::chrono_literals;
using seda::controller::Breaker;

TEST_CASE("a breaker opens on failures in a row, and only a trial closes it") {
  const Breaker::Time start;
  Breaker breaker{2, 5s};
  breaker.fail(start);
  breaker.succeed();
  breaker.fail(start);
  CHECK(breaker.state() == Breaker::State::closed);
  breaker.fail(start);
  breaker.succeed();
  breaker.advance(start + 4s);
  CHECK(breaker.state() == Breaker::State::open);

  breaker.advance(start + 5s);
  REQUIRE(breaker.state() == Breaker::State::half_open);
  breaker.begin_trial();
  breaker.fail(start + 6s, true);
  breaker.advance(start + 10s);
  CHECK(breaker.state() == Breaker::State::open);

  breaker.advance(start + 11s);
  breaker.begin_trial();
  breaker.fail(start + 11s);
  breaker.succeed(true);
  CHECK(breaker.state() == Breaker::State::closed);
  CHECK_FALSE(breaker.has_failures());
}

}  // namespace test
