#include "harness.hpp"

#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <ctime>
#include <format>
#include <fstream>
#include <print>
#include <stdexcept>
#include <thread>

#include "seda/scheduler/os/cpu_count.hpp"

namespace bench {
namespace {

void print_target(std::string_view name, double value, std::string_view unit,
                  std::string_view relation, double target, bool met) {
  std::println("  {:<52} {:>12.3f} {:<8} target {} {:<6} {}", name, value, unit, relation, target,
               met ? "met" : "MISSED");
  std::fflush(stdout);
}

[[gnu::noinline]] void spin(std::int64_t steps) {
  std::uint64_t state = 1;
  for (std::int64_t i = 0; i < steps; ++i) {
    state = (state * 6364136223846793005U) + 1;
    asm volatile("" : "+r"(state));  // Keeps the compiler from solving the loop.
  }
}

double steps_per_second() {
  constexpr std::int64_t steps = 1'000'000;
  std::vector<double> rates(51);
  std::ranges::generate(rates, [] { return steps / seconds_of([] { spin(steps); }); });
  return quantile(rates, 0.75);
}

}  // namespace

std::vector<double> race(const std::vector<Contender>& contenders) {
  std::vector<std::vector<double>> results(contenders.size());
  for (int round = 0; round < rounds; ++round) {
    for (std::size_t i = 0; i < contenders.size(); ++i) {
      results[i].push_back(contenders[i].measure());
    }
  }
  std::vector<double> medians(results.size());
  std::ranges::transform(results, medians.begin(), median);
  return medians;
}

double quantile(std::vector<double> values, double fraction) {
  verify(!values.empty(), "there is something to measure");
  std::ranges::sort(values);
  return values[static_cast<std::size_t>(fraction * static_cast<double>(values.size() - 1))];
}

void print_figure(std::string_view name, double value, std::string_view unit) {
  std::println("  {:<52} {:>12.3f} {}", name, value, unit);
  std::fflush(stdout);
}

void print_at_least(std::string_view name, double value, double target, std::string_view unit) {
  print_target(name, value, unit, ">=", target, value >= target);
}

void print_at_most(std::string_view name, double value, double target, std::string_view unit) {
  print_target(name, value, unit, "<=", target, value <= target);
}

void verify(bool correct, std::string_view what) {
  if (!correct) {
    throw std::runtime_error{std::format("this check failed: {}", what)};
  }
}

seda::Stream<int> add_flood(seda::Graph& graph, std::string name) {
  return graph.source<int>(std::move(name), [](auto& emit, std::stop_token stop) {
    while (!stop.stop_requested()) {
      emit(0);
    }
  });
}

double seconds_of(const std::function<void()>& work) {
  const seda::TimePoint start = seda::Clock::now();
  work();
  return seda::to_seconds(seda::Clock::now() - start);
}

double process_cpu_seconds() { return static_cast<double>(std::clock()) / CLOCKS_PER_SEC; }

double resident_kib() {
  double size = 0;
  double resident = 0;
  std::ifstream{"/proc/self/statm"} >> size >> resident;
  return resident * ::getpagesize() / 1024;
}

std::size_t core_count() {
  return static_cast<std::size_t>(std::ceil(seda::scheduler::usable_cores()));
}

double crossing_nanoseconds() {
  constexpr int crossings = 20'000;
  std::atomic<int> ball = 0;
  const auto play = [&ball](int first, int end) {
    for (int turn = first; turn < end; turn += 2) {
      for (int looks = 1; ball.load() != turn; ++looks) {
        looks % 4096 == 0 ? std::this_thread::yield() : void();  // The two may share a core.
      }
      ball = turn + 1;
    }
  };
  const std::jthread other{play, 1, 2 * crossings};
  play(0, crossings);
  return seconds_of([&] { play(crossings, 2 * crossings); }) * 1e9 / crossings;
}

void burn(seda::Duration cpu) {
  static const double rate = steps_per_second();
  spin(std::llround(rate * seda::to_seconds(cpu)));
}

void send_paced(std::size_t count, double per_second,
                const std::function<void(std::size_t)>& send) {
  const seda::TimePoint start = seda::Clock::now();
  for (std::size_t i = 0; i < count; ++i) {
    std::this_thread::sleep_until(start + seda::from_seconds(static_cast<double>(i) / per_second));
    send(i);
  }
}

}  // namespace bench
