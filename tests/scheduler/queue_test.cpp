#include "seda/scheduler/queue/queue.hpp"

#include <thread>

#include "seda/scheduler/queue/writer.hpp"
#include "support/pipelines.hpp"

namespace test {
namespace {

using namespace seda::scheduler;

// A queue of ints with one sender, whose runs have grown to their largest.
struct Fixture {
  explicit Fixture(std::size_t capacity = 64) {
    edge.queue = queue = std::make_shared<Queue>(
        Queue::Setup{.options = {.capacity = capacity}, .layout = EventLayout::of<int>(false)});
    outbox = std::make_unique<Outbox>(edge, blocked);
    outbox->set_pace(Pace::by_run);
    for (int i = 0; i < 20; ++i) {
      queue->observe(1000, 1ns);
    }
  }

  void put(int first, int last) const {
    for (const int event : range(first, last)) {
      seda::detail::WriterOf<int>{*outbox}.put(event, 0);
    }
  }

  std::vector<int> drain() const {
    std::vector<int> events;
    Claim claim;
    while (queue->claim(claim)) {
      std::int64_t index = 0;
      do {
        events.push_back(claim.events<int>()[index]);
      } while (claim.begin(++index));
    }
    return events;
  }

  std::shared_ptr<Queue> queue;
  Edge edge;
  Stopwatch blocked;
  std::unique_ptr<Outbox> outbox;
};

}  // namespace

TEST_CASE("events that a sender never published are collected") {
  Fixture fixture;
  fixture.put(1, 5);
  CHECK(fixture.drain().empty());
  fixture.queue->free_stalled_events(seda::Clock::now());
  CHECK(fixture.drain() == range(1, 5));
}

TEST_CASE("claimed events count against the capacity until they begin") {
  Fixture fixture;
  fixture.put(1, 10);
  fixture.queue->free_stalled_events(seda::Clock::now());
  Claim claim;
  REQUIRE(fixture.queue->claim(claim));
  REQUIRE(claim.size() == 10);
  CHECK(fixture.queue->status().waiting.events == 9);
  REQUIRE(claim.begin(1));
  REQUIRE(claim.begin(2));
  CHECK(fixture.queue->status().waiting.events == 7);
  CHECK(fixture.queue->status().tally.completed == 2);
  CHECK(fixture.queue->status().in_flight == 1);

  SUBCASE("and go back to the front when their worker stalls") {
    fixture.put(11, 12);
    fixture.queue->free_stalled_events(seda::after(1s));
    CHECK(fixture.drain() == range(4, 12));
    CHECK_FALSE(claim.begin(3));
    CHECK(claim.size() == 3);
    fixture.queue->end_claim(claim);
    CHECK(fixture.queue->status().tally.completed == 12);
  }
  SUBCASE("and are abandoned, with the one in flight, at a write-off") {
    fixture.queue->write_off();
    CHECK_FALSE(claim.record(Outcome::failed));
    CHECK_FALSE(claim.begin(3));
    fixture.queue->end_claim(claim);
    CHECK(fixture.queue->status().tally.abandoned == 8);
    CHECK(fixture.queue->status().tally.completed == 2);
  }
}

TEST_CASE("events that are taken back defer only if they were first claimed while deferring") {
  for (const bool claimed_while_deferring : {true, false}) {
    Fixture fixture;
    fixture.put(1, 10);
    fixture.queue->free_stalled_events(seda::Clock::now());
    if (claimed_while_deferring) {
      fixture.queue->begin_deferring();
    }
    Claim stalled;
    REQUIRE(fixture.queue->claim(stalled));
    fixture.queue->begin_deferring();
    fixture.queue->free_stalled_events(seda::after(1s));
    Claim next;
    REQUIRE(fixture.queue->claim(next));
    CHECK(next.events<int>()[0] == 2);
    CHECK(next.defers() == claimed_while_deferring);
    fixture.queue->end_claim(stalled);
    fixture.queue->end_claim(next);
  }
}

// Allowed: either the worker keeps an event or it is taken back. Forbidden: both, or neither.
TEST_CASE("a take-back that races with its worker neither loses nor repeats an event") {
  constexpr int count = 200'000;
  Fixture fixture{count};
  fixture.put(1, count);
  fixture.queue->free_stalled_events(seda::Clock::now());
  std::atomic<bool> done = false;
  std::jthread taker{[&] {
    while (!done) {
      fixture.queue->free_stalled_events(seda::after(1s));
      for (int i = 0; i < 8; ++i) {
        fixture.queue->observe(1000, 1ns);
      }
    }
  }};
  const std::vector<int> events = fixture.drain();
  done = true;
  CHECK(events == range(1, count));
}

TEST_CASE("the size of a run follows its cost") {
  RunSizer sizer{2048};
  sizer.observe(1, 10ns);
  CHECK(sizer.size() == 2);
  for (int i = 0; i < 20; ++i) {
    sizer.observe(sizer.size(), sizer.size() * 1us);
  }
  CHECK(sizer.size() == 50);
  sizer.observe(50, 10ms);
  CHECK(sizer.size() == 1);
}

}  // namespace test
