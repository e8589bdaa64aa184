// How near a self-sizing stage comes to the best fixed pool.

#include <algorithm>
#include <array>
#include <format>
#include <map>
#include <print>
#include <thread>

#include "harness.hpp"
#include "rig.hpp"
#include "workloads.hpp"

namespace bench {
namespace {

using namespace std::chrono_literals;

struct Form {
  const char* name;
  Noise noise;
  int stages;
  seda::Duration settling;
  seda::Duration measuring;
  double target;
};

constexpr Form steady{"steady", Noise::none, 1, 500ms, 500ms, 0.95};
constexpr auto harder_forms =
    std::to_array<Form>({{"exponential", Noise::exponential, 1, 2s, 1s, 0.9},
                         {"heavy-tailed", Noise::heavy_tailed, 1, 2s, 1s, 0.9},
                         {"chain of three", Noise::none, 3, 2s, 1s, 0.9}});

void compare(Nature nature, const Form& form) {
  const Rig::Shape shape{nature, form.noise, form.stages};
  const std::vector<std::size_t> fixed = promising_sizes(shape);
  std::map<std::string, std::vector<double>> sizes;
  const auto contender = [&](const std::string& name, const seda::StageOptions& options,
                             seda::Duration settling) {
    return Contender{name, [=, &sizes] {
                       const Rig rig{shape, options};
                       std::this_thread::sleep_for(settling);
                       const double rate = rig.rate_over(form.measuring);
                       sizes[name].push_back(static_cast<double>(rig.last().workers));
                       return rate;
                     }};
  };
  std::vector<Contender> contenders;
  contenders.reserve(fixed.size());
  for (const std::size_t size : fixed) {
    contenders.push_back(
        contender(std::format("fixed pool of {}", size), {.workers = size}, 300ms));
  }
  for (const auto& [name, controller] : sizers()) {
    contenders.push_back(contender(name, {.controller = controller}, form.settling));
  }
  const std::vector<double> rates = race(contenders);
  for (std::size_t i = 0; i < rates.size(); ++i) {
    print_figure(std::format("{}: {}", form.name, contenders[i].name), rates[i], "/s");
  }
  const auto fixed_rates = std::span{rates}.first(fixed.size());
  const std::size_t best = fixed[first_of_the_best(fixed_rates)];
  print_at_least(std::format("{}: adaptive / best", form.name),
                 rates[fixed.size()] / std::ranges::max(fixed_rates), form.target, "x");
  print_at_most(std::format("{}: workers", form.name), median(sizes["adaptive"]),
                (1.5 * static_cast<double>(best)) + 1, "");
}

}  // namespace

void sizing_cpu() { compare(Nature::cpu, steady); }
void sizing_mixed() { compare(Nature::mixed, steady); }
void sizing_slots() { compare(Nature::slots, steady); }
void sizing_thrash() { compare(Nature::thrash, steady); }
void sizing_blocking() { compare(Nature::blocking, steady); }

void noisy_and_chained() {
  for (const Nature nature :
       {Nature::cpu, Nature::mixed, Nature::slots, Nature::thrash, Nature::blocking}) {
    std::println(" {}", name_of(nature));
    for (const Form& form : harder_forms) {
      compare(nature, form);
    }
  }
}

}  // namespace bench
