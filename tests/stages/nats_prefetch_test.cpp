#include <deque>
#include <random>

#include "../../stages/nats/src/receive/prefetch_window.hpp"
#include "support/pipelines.hpp"

namespace test {
namespace {

using seda::nats::PrefetchWindow;

// One whose messages end so fast that only its limits hold it back.
PrefetchWindow eager_window() {
  PrefetchWindow window;
  for (int n = 0; n < 100'000; ++n) {
    window.note_message_end();
  }
  return window;
}

// Pulls from a stream of messages with these sizes, as a server would answer, until it wants no
// more.
PrefetchWindow::Held pull_from(std::deque<std::int64_t> sizes, PrefetchWindow window) {
  PrefetchWindow::Held held;
  while (auto pull = window.next_pull({}, held)) {
    for (std::int64_t bytes = 0; pull->messages-- > 0; sizes.pop_front()) {
      if (sizes.empty()) {
        return held;
      }
      bytes += sizes.front();
      if (pull->bytes > 0 && bytes > pull->bytes) {
        window.note_pull_end(pull->number, true);
        break;
      }
      ++held.messages;
      held.bytes += sizes.front();
      window.note_arrival(sizes.front());
    }
  }
  return held;
}

}  // namespace

TEST_CASE("a NATS source holds up to its limit of bytes, however sizes change") {
  for (const std::int64_t largest : {1 << 20, 8 << 20, 40 << 20}) {
    std::minstd_rand random{7};
    std::deque<std::int64_t> sizes(5000, 100);
    for (int n = 0; n < 5000; ++n) {
      sizes.push_back(std::uniform_int_distribution<std::int64_t>{1, largest}(random));
    }
    PrefetchWindow window = eager_window();
    window.set_limits({.max_payload = largest});
    const std::int64_t held = pull_from(sizes, window).bytes;
    CHECK(held <= PrefetchWindow::most_bytes);
    CHECK(held >= PrefetchWindow::most_bytes - largest);
  }
}

TEST_CASE("a NATS message that is larger than any pull comes alone") {
  const std::int64_t huge = PrefetchWindow::most_bytes + 1;
  CHECK(pull_from({huge, huge, 1}, eager_window()).messages == 1);
}

TEST_CASE("a NATS source pulls only what it has use for") {
  const seda::TimePoint start{};
  const auto messages = [](const auto& pull) { return pull ? pull->messages : 0; };
  PrefetchWindow window = eager_window();
  SUBCASE("up to its limit of messages") {
    CHECK(messages(window.next_pull(start, {.messages = 5000})) == 15'000);
  }
  SUBCASE("few once they have stopped ending") {
    CHECK(messages(window.next_pull(start + 10s, {})) == 2);
  }
  SUBCASE("nothing while a pull is open, unless that is lost") {
    CHECK(window.next_pull(start, {}));
    CHECK_FALSE(window.next_pull(start + 1s, {}));
    CHECK(window.next_pull(start + 3s, {}));
  }
  SUBCASE("nothing straight after a pull that brought nothing") {
    CHECK(window.next_pull(start, {}));
    window.note_pull_end(1, false);
    CHECK_FALSE(window.next_pull(start + 1ms, {}));
    CHECK(window.next_pull(start + 100ms, {}));
  }
}

}  // namespace test
