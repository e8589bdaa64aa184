#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>

#include "plant.hpp"

namespace test {
namespace {

// SEDA_TEST_PLANTS asks for a longer search than the usual.
unsigned plant_count(unsigned usual) {
  const char* const count = std::getenv("SEDA_TEST_PLANTS");  // NOLINT(concurrency-mt-unsafe)
  return count != nullptr ? static_cast<unsigned>(std::stoul(count)) : usual;
}

class Draw {
 public:
  explicit Draw(unsigned seed) : random_{seed} {}

  double between(double least, double most) {
    return std::exp(std::uniform_real_distribution{std::log(least), std::log(most)}(random_));
  }

  // CPU-bound, behind slots, thrashing or partly asleep, in equal numbers.
  Work work(double service) {
    const auto kind = random_() % 4;
    const double cpu_share = kind == 0 ? 1 : between(0.001, 0.5);
    return {.cpu = service * cpu_share,
            .sleep = service * (1 - cpu_share),
            .slots = kind == 1 ? std::floor(between(1, 200)) : 0,
            .thrash = kind == 2 ? between(2, 200) : 0,
            .noise = static_cast<Noise>(random_() % 3)};
  }

 private:
  std::mt19937 random_;
};

// Long enough to judge a pool by. A small pool needs longer to see as many events.
double period_of(const Work& work, const Best& best) {
  const double duration = std::max(best.workers / best.throughput, 0.001);
  const double events = work.noise == Noise::none ? 600 : 4000;
  return std::max({1.0, 30 * duration, events * duration / best.workers});
}

class Fixed final : public seda::Controller {
 public:
  explicit Fixed(double workers) : workers_{static_cast<std::size_t>(workers)} {}
  seda::Decision decide(const seda::Sample&) override { return {workers_}; }

 private:
  std::size_t workers_;
};

// With noise, the formula's rate is out of any pool's reach.
double best_simulated_rate(const Work& work, double cores, const Best& best) {
  double rate = work.noise == Noise::none ? best.throughput : 0;
  for (const double factor : {1.0, 1.5}) {
    if (rate < best.throughput) {
      Plant plant{{work}, cores, 1};
      plant.stage().controller = std::make_unique<Fixed>(factor * best.workers);
      plant.run(period_of(work, best) / 4);
      rate = std::max(rate, plant.run(period_of(work, best)));
    }
  }
  return std::min(rate, best.throughput);
}

}  // namespace

TEST_CASE("randomly drawn stages converge, and then hold still") {
  const unsigned plants = plant_count(40);
  unsigned misses = 0;
  for (unsigned seed = 1; seed <= plants; ++seed) {
    Draw draw{seed};
    const double cores = std::floor(draw.between(1, 257));
    const Work work = draw.work(draw.between(1e-6, 10));
    const Best best = best_fixed_pool(work, cores);
    INFO("seed ", seed, ": ", cores, " cores, ", work.cpu, " s of CPU, ", work.sleep, " s asleep, ",
         work.slots, " slots, thrash ", work.thrash, ", noise ", static_cast<int>(work.noise),
         ", best size ", best.workers);
    const double period = period_of(work, best);
    Plant plant{{work}, cores, seed};
    // A slow stage grows before any event has ended. If it thrashes, those events take very long.
    plant.run(2 * period);
    const auto peak = static_cast<double>(plant.stage().peak);
    plant.run(work.thrash > 0 ? 5 * peak / work.throughput(peak, cores) : 0.01);

    plant.stage().resizes = 0;
    std::vector<std::size_t> sizes;
    double rate = 0;
    for (int part = 0; part < 5; ++part) {
      rate += plant.run(period / 5) / 5;
      sizes.push_back(plant.stage().workers);
    }
    std::ranges::sort(sizes);
    const double score =
        rate /
        (rate < 0.9 * best.throughput ? best_simulated_rate(work, cores, best) : best.throughput);
    const bool met = score >= 0.9 && static_cast<double>(sizes[2]) <= 1.5 * best.workers + 1;
    misses += met ? 0 : 1;
    CHECK((met || work.noise != Noise::none));  // Noise misleads any measurement now and then.
    CHECK(score >= 0.75);
    const double probes = 2 + (period / std::max(12.0, 15 * (work.cpu + work.sleep)));
    CHECK(plant.stage().resizes <= 6 * probes);
  }
  MESSAGE(misses, " of ", plants, " plants missed a target");
  CHECK(misses <= plants / 10);
}

TEST_CASE("randomly drawn chains and diamonds run at the rate that their limits allow") {
  for (unsigned seed = 1; seed <= plant_count(12); ++seed) {
    Draw draw{seed};
    const double cores = std::floor(draw.between(1, 257));
    const bool diamond = seed % 2 == 0;
    const double scale = draw.between(0.005, 0.1);
    Plant::Setup setup{.parts = {}, .cores = cores, .seed = seed};
    double rate = Plant::flood;
    double cpu = 0;
    double period = 0;
    using Inputs = std::vector<std::vector<std::size_t>>;
    for (const auto& inputs : diamond ? Inputs{{}, {0}, {0}, {1, 2}} : Inputs{{}, {0}, {1}}) {
      const Work work = draw.work(scale * draw.between(1, 5));
      const Best best = best_fixed_pool(work, cores);
      const double visits = inputs.size() > 1 ? 2 : 1;
      rate = std::min(rate, best.throughput / visits);
      cpu += work.cpu * visits;
      period = std::max(period, period_of(work, best));
      setup.parts.push_back({work, inputs});
    }
    rate = std::min(rate, cores / cpu) * (diamond ? 2 : 1);
    INFO("seed ", seed, ": ", cores, " cores, at best ", rate, " a second");
    Plant plant{setup};
    // Until the queues have filled, the early stages take more than their share of the CPU.
    period = std::max(period, 4000 / rate);
    plant.run(6 * period);
    CHECK(plant.run(period) >= 0.9 * rate);
  }
}

}  // namespace test
