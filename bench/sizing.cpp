// How near a self-sizing stage comes to the best fixed pool.

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cmath>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <random>
#include <seda/seda.hpp>
#include <span>
#include <thread>

#include "harness.hpp"
#include "seda/controller/classic.hpp"
#include "workloads.hpp"

namespace bench {
namespace {

using namespace std::chrono_literals;
using seda::Duration;

enum class Nature : std::uint8_t { cpu, mixed, slots, thrash, blocking };
enum class Noise : std::uint8_t { none, exponential, heavy_tailed };

// The handler of the sizing workloads. Its nature can change while it runs.
class Component {
 public:
  Component(Nature nature, Noise noise) : nature_{nature}, noise_{noise} {}

  void become(Nature nature) { nature_ = nature; }

  int operator()(int event) {
    const double scale = draw_scale();
    const auto scaled = [scale](Duration time) {
      return std::chrono::round<Duration>(time * scale);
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

 private:
  // Its mean is 1.
  [[nodiscard]] double draw_scale() const {
    thread_local std::minstd_rand random{std::random_device{}()};
    switch (noise_) {
      case Noise::exponential: return std::exponential_distribution{1.0}(random);
      case Noise::heavy_tailed: return std::lognormal_distribution{-0.72, 1.2}(random);
      case Noise::none: break;
    }
    return 1;
  }

  void take_slot() {
    std::unique_lock lock{mutex_};
    slot_free_.wait(lock, [this] { return free_slots_ > 0; });
    --free_slots_;
  }

  void free_slot() {
    const std::lock_guard lock{mutex_};
    ++free_slots_;
    slot_free_.notify_one();
  }

  std::atomic<Nature> nature_;
  Noise noise_;
  std::atomic<int> inside_ = 0;
  std::mutex mutex_;
  std::condition_variable slot_free_;
  int free_slots_ = 8;
};

// A flood of events through some components in a row.
class Rig {
 public:
  Rig(Nature nature, Noise noise, int stages, const seda::StageOptions& options) {
    seda::Graph graph;
    seda::Stream<int> stream = graph.source<int>("flood", [](auto& emit, std::stop_token stop) {
      while (!stop.stop_requested()) {
        emit(0);
      }
    });
    for (int i = 0; i < stages; ++i) {
      last_ = fmt::format("stage{}", i);
      stream = graph.stage(last_, stream, seda::parallel,
                           std::ref(components_.emplace_back(nature, noise)), options);
    }
    graph.ignore(stream);
    pipeline_ = std::make_unique<seda::Pipeline>(
        std::move(graph), seda::PipelineOptions{.log = [](std::string_view) {}});
  }
  Rig(const Rig&) = delete;
  Rig& operator=(const Rig&) = delete;
  ~Rig() { pipeline_->abandon(10s); }

  Component& component() { return components_.front(); }
  [[nodiscard]] seda::StageReport last() const { return pipeline_->report().stage(last_); }

  [[nodiscard]] double rate_over(Duration time) const {
    const std::uint64_t before = last().completed;
    const double seconds = seconds_of([&] { std::this_thread::sleep_for(time); });
    return static_cast<double>(last().completed - before) / seconds;
  }

 private:
  std::deque<Component> components_;
  std::string last_;
  std::unique_ptr<seda::Pipeline> pipeline_;
};

// The smallest fixed size that comes within 2% of the best.
std::size_t best_fixed_size(Nature nature, int stages) {
  constexpr auto sizes =
      std::to_array<std::size_t>({1, 2, 4, 8, 12, 16, 24, 32, 52, 64, 96, 128, 256});
  std::vector<double> rates;
  for (const std::size_t size : sizes) {
    const Rig rig{nature, Noise::none, stages, {.workers = size}};
    std::this_thread::sleep_for(80ms);
    rates.push_back(rig.rate_over(250ms));
  }
  const auto good = [best = std::ranges::max(rates)](double rate) { return rate >= 0.98 * best; };
  return sizes.at(static_cast<std::size_t>(std::ranges::find_if(rates, good) - rates.begin()));
}

struct Form {
  const char* name;
  Noise noise;
  int stages;
  Duration settling;
  double target;
};

void compare(Nature nature, const Form& form, bool with_classics) {
  const std::size_t best = best_fixed_size(nature, form.stages);
  std::vector<double> sizes;
  const auto contender = [&](std::string name, const seda::StageOptions& options, Duration settling,
                             bool ours = false) {
    return Contender{std::move(name), [=, &sizes] {
                       const Rig rig{nature, form.noise, form.stages, options};
                       std::this_thread::sleep_for(settling);
                       const double rate = rig.rate_over(form.settling == 500ms ? 500ms : 1s);
                       if (ours) {
                         sizes.push_back(static_cast<double>(rig.last().workers));
                       }
                       return rate;
                     }};
  };
  std::vector contenders{
      contender(fmt::format("best fixed pool ({})", best), {.workers = best}, 300ms),
      contender("adaptive", {}, form.settling, true)};
  if (with_classics) {
    contenders.push_back(
        contender("queue_depth", {.controller = seda::queue_depth()}, form.settling));
    contenders.push_back(
        contender("hill_climbing", {.controller = seda::hill_climbing()}, form.settling));
  }
  const std::vector<double> rates = race(contenders);
  for (std::size_t i = 0; i < rates.size(); ++i) {
    print_figure(fmt::format("{}: {}", form.name, contenders[i].name), rates[i], "/s");
  }
  print_at_least(fmt::format("{}: adaptive / best", form.name), rates[1] / rates[0], form.target,
                 "x");
  print_at_most(fmt::format("{}: workers", form.name), median(sizes),
                (1.5 * static_cast<double>(best)) + 1, "");
}

constexpr Form steady{"steady", Noise::none, 1, 500ms, 0.95};
constexpr auto harder_forms =
    std::to_array<Form>({{"exponential", Noise::exponential, 1, 2s, 0.9},
                         {"heavy-tailed", Noise::heavy_tailed, 1, 2s, 0.9},
                         {"chain of three", Noise::none, 3, 2s, 0.9}});
constexpr auto natures =
    std::to_array<std::pair<const char*, Nature>>({{"blocking", Nature::blocking},
                                                   {"cpu", Nature::cpu},
                                                   {"thrash", Nature::thrash},
                                                   {"mixed", Nature::mixed},
                                                   {"slots", Nature::slots}});

}  // namespace

void sizing_cpu() { compare(Nature::cpu, steady, true); }
void sizing_mixed() { compare(Nature::mixed, steady, true); }
void sizing_slots() { compare(Nature::slots, steady, true); }
void sizing_thrash() { compare(Nature::thrash, steady, true); }
void sizing_blocking() { compare(Nature::blocking, steady, true); }

void noisy_and_chained() {
  for (const auto& [name, nature] : natures) {
    fmt::print(" {}\n", name);
    for (const Form& form : harder_forms) {
      compare(nature, form, false);
    }
  }
}

void shift() {
  const auto phases = std::span{natures}.first(4);
  std::vector<std::size_t> sizes;
  for (const auto& [name, nature] : phases) {
    sizes.push_back(best_fixed_size(nature, 1));
  }
  std::vector<std::vector<double>> ratios(phases.size());
  for (int round = 0; round < rounds; ++round) {
    std::vector<double> best;
    for (std::size_t i = 0; i < phases.size(); ++i) {
      const Rig fixed{phases[i].second, Noise::none, 1, {.workers = sizes[i]}};
      std::this_thread::sleep_for(100ms);
      best.push_back(fixed.rate_over(500ms));
    }
    Rig rig{phases.front().second, Noise::none, 1, {}};
    for (std::size_t i = 0; i < phases.size(); ++i) {
      rig.component().become(phases[i].second);
      ratios[i].push_back(rig.rate_over(5s) / best[i]);
    }
  }
  for (std::size_t i = 0; i < phases.size(); ++i) {
    print_at_least(fmt::format("{}: adaptive / best fixed pool ({})", phases[i].first, sizes[i]),
                   median(ratios[i]), 0.9, "x");
  }
}

}  // namespace bench
