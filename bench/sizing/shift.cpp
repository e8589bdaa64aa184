// One stage whose handler changes its nature every five seconds.

#include <algorithm>
#include <array>
#include <format>
#include <thread>

#include "chart.hpp"
#include "harness.hpp"
#include "rig.hpp"
#include "workloads.hpp"

namespace bench {
namespace {

using namespace std::chrono_literals;

constexpr std::array phases{Nature::blocking, Nature::cpu, Nature::thrash, Nature::mixed};
constexpr auto phase_length = 5s;

struct Phases {
  std::vector<double> rates;  // Of each phase.
  std::vector<Point> workers;
  std::vector<Point> throughput;
};

Phases follow(const seda::ControllerFactory& controller) {
  constexpr auto step = 100ms;
  Phases course;
  Rig rig{{phases.front()}, {.controller = controller}};
  const seda::TimePoint start = seda::Clock::now();
  seda::TimePoint due = start;
  double completed = 0;
  for (const Nature nature : phases) {
    rig.component().become(nature);
    const double before = completed;
    for (const seda::TimePoint end = due + phase_length; due < end;) {
      std::this_thread::sleep_until(due += step);
      const seda::StageReport stage = rig.last();
      const double time = seda::to_seconds(due - start);
      const double last = std::exchange(completed, static_cast<double>(stage.completed));
      course.workers.push_back({time, static_cast<double>(stage.workers)});
      course.throughput.push_back({time, (completed - last) / seda::to_seconds(step)});
    }
    course.rates.push_back((completed - before) / seda::to_seconds(phase_length));
  }
  return course;
}

double fixed_rate(Nature nature, std::size_t size) {
  const Rig rig{{nature}, {.workers = size}};
  std::this_thread::sleep_for(100ms);
  return rig.rate_over(1s);
}

std::size_t best_fixed_size(Nature nature) {
  const std::vector<std::size_t> sizes = promising_sizes({nature});
  std::vector<double> rates(sizes.size());
  std::ranges::transform(sizes, rates.begin(), [=](auto size) { return fixed_rate(nature, size); });
  return sizes[first_of_the_best(rates)];
}

Phases best_fixed_pools(const std::vector<std::size_t>& sizes) {
  Phases course;
  for (std::size_t i = 0; i < phases.size(); ++i) {
    course.rates.push_back(fixed_rate(phases.at(i), sizes[i]));
    for (const std::size_t edge : {i, i + 1}) {
      const double time = static_cast<double>(edge) * seda::to_seconds(phase_length);
      course.workers.push_back({time, static_cast<double>(sizes[i])});
      course.throughput.push_back({time, course.rates.back()});
    }
  }
  return course;
}

}  // namespace

void shift() {
  Chart chart{
      .x_unit = "s",
      .panels = {{"Workers", {1, 4, 16, 64, 256}}, {"Events a second", {100, 1000, 10'000}}}};
  const auto plot = [&](const std::string& name, const Phases& course) {
    chart.panels[0].lines.push_back({name, course.workers});
    chart.panels[1].lines.push_back({name, course.throughput});
  };
  std::vector<std::size_t> sizes;
  for (const Nature nature : phases) {
    sizes.push_back(best_fixed_size(nature));
    chart.bands.emplace_back(name_of(nature));
  }
  const std::vector<Sizer> contenders = sizers();
  std::vector<std::array<std::vector<double>, phases.size()>> ratios(contenders.size());
  for (int round = 0; round < rounds; ++round) {
    const Phases best = best_fixed_pools(sizes);
    if (round == 0) {
      plot("best fixed pool", best);
    }
    for (std::size_t i = 0; i < contenders.size(); ++i) {
      const Phases course = follow(contenders[i].controller);
      for (std::size_t phase = 0; phase < phases.size(); ++phase) {
        ratios[i].at(phase).push_back(course.rates[phase] / best.rates[phase]);
      }
      if (round == 0) {
        plot(contenders[i].name, course);
      }
    }
  }
  for (std::size_t i = 0; i < contenders.size(); ++i) {
    for (std::size_t phase = 0; phase < phases.size(); ++phase) {
      const std::string name = std::format("{}: {} / best fixed pool ({})", chart.bands[phase],
                                           contenders[i].name, sizes[phase]);
      const double ratio = median(ratios[i].at(phase));
      i == 0 ? print_at_least(name, ratio, 0.9, "x") : print_figure(name, ratio, "x");
    }
  }
  save_chart("shift.svg", to_svg(chart));
}

}  // namespace bench
