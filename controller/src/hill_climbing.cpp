#include <algorithm>
#include <cmath>
#include <complex>
#include <deque>
#include <numbers>
#include <random>

#include "seda/controller/classic.hpp"

namespace seda {
namespace {

// The defaults of .NET.
constexpr std::size_t wave_period = 4;  // In readings.
constexpr std::size_t history_length = 8 * wave_period;
constexpr double tallest_wave = 20;
// More threads break even when throughput grows by this fraction of the growth in threads.
constexpr double bias = 0.15;
constexpr double wanted_signal_to_noise = 3;
constexpr double fastest_climb = 4;  // In threads a second.
constexpr double longest_step = 20;
constexpr double noise_smoothing = 0.01;
constexpr double largest_counting_error = 0.15;
constexpr double starvation_seconds = 0.5;

struct Reading {
  double throughput;
  double workers;
};

class HillClimbing final : public Controller {
 public:
  explicit HillClimbing(unsigned seed) : random_{seed} {}

  Decision decide(const Sample& sample) override {
    const auto workers = static_cast<double>(sample.workers);
    base_ += workers - asked_;  // Something else has resized the pool.
    asked_ = workers;
    const bool cpu_busy = sample.time.on_cpu > 0.95 * sample.cores * sample.interval;
    starved_seconds_ =
        sample.ended() == 0 && sample.backlog > 0 ? starved_seconds_ + sample.interval : 0;
    if (starved_seconds_ > starvation_seconds * (cpu_busy ? 2 * workers : 1)) {
      starved_seconds_ = 0;
      return {sample.workers + 1, "no worker has taken an event for a while"};
    }
    seconds_ += sample.interval;
    ended_ += sample.ended();
    // Each worker may be in the middle of an event, so the count of ended events is accurate only
    // if it is much larger than the number of workers.
    if (seconds_ < reading_seconds_ || workers - 1 >= largest_counting_error * ended_) {
      return {sample.workers};
    }
    history_.push_back({ended_ / seconds_, workers});
    if (history_.size() > history_length) {
      history_.pop_front();
    }
    const double slope = measure_slope();
    const double step = std::min(slope * std::abs(slope) * fastest_climb * seconds_, longest_step);
    base_ += cpu_busy ? std::min(step, 0.0) : step;
    seconds_ = ended_ = 0;
    reading_seconds_ = std::uniform_real_distribution{0.01, 0.2}(random_);
    asked_ = next_on_wave(sample);
    return {static_cast<std::size_t>(asked_), "it follows the slope of the throughput"};
  }

 private:
  // The Fourier component of `series` that has `cycles` periods in the last `length` readings,
  // relative to the mean of the series.
  [[nodiscard]] std::complex<double> component(double Reading::* series, std::size_t length,
                                               std::size_t cycles) const {
    const double turn =
        2 * std::numbers::pi * static_cast<double>(cycles) / static_cast<double>(length);
    std::complex<double> sum;
    double total = 0;
    for (std::size_t i = 0; i < length; ++i) {
      const double value = history_[history_.size() - length + i].*series;
      sum += value * std::polar(1.0, -turn * static_cast<double>(i));
      total += value;
    }
    return sum / total;
  }

  // How the throughput responds to the wave in the size, from -1 to 1. Noise at the neighbouring
  // frequencies moves the result towards 0.
  double measure_slope() {
    const std::size_t cycles = history_.size() / wave_period;
    if (cycles < 2) {
      return 0;
    }
    const std::size_t length = cycles * wave_period;
    const double noise = std::max(std::abs(component(&Reading::throughput, length, cycles - 1)),
                                  std::abs(component(&Reading::throughput, length, cycles + 1)));
    noise_ = noise_ > 0 ? std::lerp(noise_, noise, noise_smoothing) : noise;
    const auto wave = component(&Reading::workers, length, cycles);
    if (std::abs(wave) < 1e-9) {
      return 0;
    }
    const double response = (component(&Reading::throughput, length, cycles) / wave).real();
    const double confidence =
        std::abs(wave) / std::max({noise, noise_, 1e-9}) / wanted_signal_to_noise;
    return std::clamp(response - bias, -1.0, 1.0) * std::min(confidence, 1.0);
  }

  double next_on_wave(const Sample& sample) {
    const auto least = static_cast<double>(sample.min_workers);
    const auto most = static_cast<double>(sample.max_workers);
    const double height =
        std::clamp(std::round(2 * base_ * noise_ * wanted_signal_to_noise), 1.0, tallest_wave);
    base_ = std::max(least, std::min(base_, most - height));
    const bool crest = ++readings_ % wave_period >= wave_period / 2;
    return std::min(std::floor(base_) + (crest ? height : 0), most);
  }

  std::minstd_rand random_;
  std::deque<Reading> history_;
  std::size_t readings_ = 0;
  double base_ = 0;  // The size at the bottom of the wave.
  double asked_ = 0;
  double noise_ = 0;
  double starved_seconds_ = 0;

  // The reading that is being taken.
  double reading_seconds_ = 0.1;
  double seconds_ = 0;
  double ended_ = 0;
};

}  // namespace

ControllerFactory hill_climbing(std::optional<unsigned> seed) {
  return [seed] { return std::make_unique<HillClimbing>(seed ? *seed : std::random_device{}()); };
}

}  // namespace seda
