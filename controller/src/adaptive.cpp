#include "seda/controller/adaptive.hpp"

#include <algorithm>
#include <cmath>
#include <optional>
#include <random>

#include "knee_search.hpp"
#include "load.hpp"

namespace seda {
namespace {

using controller::KneeSearch;
using controller::Load;
using controller::Measurement;

// The factor by which a search first changes the size: in a small pool, in a large pool, and in a
// periodic probe.
constexpr double opening_stride = 4;
constexpr double change_stride = 2;
constexpr double probe_stride = 1.25;

// Up to this size, a mistake costs little, and there are few events to judge by.
constexpr std::size_t small_pool = 8;

// While probes find nothing new, the time between them doubles, up to the longest.
constexpr double first_probe_seconds = 2;
constexpr double longest_probe_seconds = 16;

std::size_t bounded(double workers, const Sample& sample) {
  return static_cast<std::size_t>(std::clamp(std::ceil(workers),
                                             static_cast<double>(sample.min_workers),
                                             static_cast<double>(sample.max_workers)));
}

// Tries its rules in order of urgency. Only the last rule experiments, through a KneeSearch.
class Adaptive final : public Controller {
 public:
  explicit Adaptive(unsigned seed) : random_{seed} {}

  Decision decide(const Sample& sample) override {
    if (sample.workers != workers_) {  // Threads have retired, or could not be started.
      forget(sample.workers);
    }
    load_.add(sample);
    since_resize_ += sample.interval;
    for (const auto rule : {&Adaptive::shed_for_cpu, &Adaptive::await_surplus,
                            &Adaptive::shed_for_backpressure, &Adaptive::break_silence}) {
      if (const auto decision = (this->*rule)(sample)) {
        forget(decision->workers);
        return *decision;
      }
    }
    if (!is_saturated(sample)) {
      relax(sample);
      return {workers_};
    }
    unsaturated_seconds_ = 0;
    if (!has_settled(sample)) {
      return {workers_};
    }
    return holding_ ? hold(sample) : search(sample);
  }

  [[nodiscard]] bool at_knee() const override { return at_knee_; }

 private:
  std::optional<Decision> shed_for_cpu(const Sample& sample) {
    const double limit = load_.cpu_limit(sample);
    const auto workers = static_cast<double>(workers_);
    const bool drastic = workers > (2 * limit) + 1;
    // New workers all begin their events together, which for a while overstates the need for CPU.
    const bool clear = workers > (1.25 * limit) + 1 && since_resize_ > 3 * load_.usual_duration();
    if (!(drastic || clear) || sample.time.awaiting_cpu <= 0.5 * sample.time.on_cpu ||
        bounded(limit, sample) >= workers_) {
      return std::nullopt;
    }
    shedding_ = shedding_ || drastic;
    if (shedding_) {
      load_.forget_mix();
    }
    return Decision{bounded(limit, sample), "its share of the CPU cannot run more workers"};
  }

  // Holds the size while workers that were shed end their runs. Until then they crowd the CPU and
  // queue for every lock, which would be mistaken for blocking.
  std::optional<Decision> await_surplus(const Sample& sample) {
    shedding_ =
        shedding_ && since_resize_ < 1 && sample.time.busy() > 1.25 * sample.worker_seconds();
    if (!shedding_) {
      return std::nullopt;
    }
    load_.forget_mix();
    return Decision{workers_};
  }

  std::optional<Decision> shed_for_backpressure(const Sample& sample) {
    backpressured_seconds_ =
        load_.backpressure() > 0.6 ? backpressured_seconds_ + sample.interval : 0;
    const std::size_t enough =
        bounded(std::max(1.5 * load_.concurrency(), static_cast<double>(workers_) / 4), sample);
    if (backpressured_seconds_ > 0.25 && enough < workers_) {
      backpressured_seconds_ = 0;
      return Decision{enough, "a later stage takes no more"};
    }
    return std::nullopt;
  }

  // Grows the pool during a silence, a time in which no event ends. The events may be long, or
  // hang, or wait for one another. The pool doubles each time that the silence doubles, and more
  // slowly once the pool is large, since nothing has shown that growth helps. One worker is allowed
  // beyond the CPU limit, to get past a handler that spins for ever.
  std::optional<Decision> break_silence(const Sample& sample) {
    const double silence = load_.silence();
    if (silence == 0) {
      broken_silence_ = 0;
    }
    const double usual = load_.usual_duration();
    const double patience = workers_ < 32 ? 1.9 : 3;
    if (silence <= std::max({5 * usual, load_.longest_run(),
                             sample.async ? 0 : patience * broken_silence_}) ||
        !is_saturated(sample)) {
      return std::nullopt;
    }
    const std::size_t step = step_in_silence(sample);
    const std::size_t waiting = sample.overflowing ? step : std::min(step, sample.backlog);
    const double cpu_limit = load_.cpu_limit(sample) + (usual > 0 ? 1 : 0);
    const std::size_t wanted =
        bounded(std::min(static_cast<double>(workers_ + waiting), cpu_limit), sample);
    if (wanted <= workers_) {
      return std::nullopt;
    }
    // After a smaller step every waiting event has a worker, and the next step need not be delayed.
    if (waiting == step) {
      broken_silence_ = silence;
    }
    return Decision{wanted, "events are waiting, and none is finishing"};
  }

  // How many workers to add during a silence. In an async stage, events in flight cost no threads,
  // and the longer they take, the more of them a service can hold at the same rate. So such a stage
  // has 200 events in flight after 0.1 s of silence, and 10,000 after 0.7 s.
  [[nodiscard]] std::size_t step_in_silence(const Sample& sample) const {
    constexpr double growth_per_second_squared = 20'000;
    if (workers_ > small_pool && load_.slowed()) {
      return 1;
    }
    const double in_flight = growth_per_second_squared * load_.silence() * load_.silence();
    return sample.async ? std::max(bounded(in_flight, sample), workers_) - workers_ : workers_;
  }

  [[nodiscard]] bool is_saturated(const Sample& sample) const {
    return sample.behind() && load_.backpressure() < 0.2 &&
           (sample.time.busy() >= 0.8 * sample.worker_seconds() || sample.in_flight >= workers_);
  }

  // For a stage that is not saturated. The size stays, since parked workers cost nothing and retire
  // by themselves. But what the search learnt under load goes stale, and is dropped after a while.
  void relax(const Sample& sample) {
    unsaturated_seconds_ += sample.interval;
    if (unsaturated_seconds_ > std::max(1.0, 5 * load_.usual_duration())) {
      search_.reset();
      holding_ = at_knee_ = false;
    }
  }

  // Events that began before a resize say nothing about the new size.
  bool has_settled(const Sample& sample) {
    const bool settled = unsettled_runs_ <= 0;
    unsettled_runs_ -= sample.timings.runs;
    if (sample.in_flight > workers_ && since_resize_ < 5 * load_.usual_duration()) {
      unsettled_runs_ = std::max(unsettled_runs_, 1.0);
    }
    return settled;
  }

  Decision search(const Sample& sample) {
    if (!search_) {
      restart(stride());
    }
    return search_ && search_->add(sample) ? step(*search_, sample) : Decision{workers_};
  }

  Decision step(KneeSearch& search, const Sample& sample) {
    const double limit = std::min(load_.cpu_limit(sample), static_cast<double>(sample.max_workers));
    const double demand = load_.demand(sample);
    // Smaller sizes are tried only if the pool may be too large, and not while it is catching up.
    const bool cpu_bound = load_.cpu_limit(sample) <= sample.cores + 1 || load_.fills_cores(sample);
    // Unless handlers have slowed down, smaller sizes are left to a probe, whose step is small.
    const bool may_be_crowded = demand >= limit && !cpu_bound && (load_.slowed() || probing_);
    const bool look_below = search.found_knee() || may_be_crowded;
    const auto trial = search.next({sample.min_workers, bounded(std::min(limit, demand), sample),
                                    look_below, search.best() > small_pool && load_.slowed()});
    holding_ = !trial;
    window_ = {};
    const std::size_t workers = bounded(static_cast<double>(trial.value_or(search.best())), sample);
    const bool grows = workers > search.best();
    const bool comes_back_up = workers > workers_ && !search.found_knee();
    if (holding_) {
      at_knee_ = search.found_knee();
      load_.mark_duration();
    }
    resize(workers);
    if (grows) {
      return {workers, "events are waiting, and more workers may help"};
    }
    if (comes_back_up) {
      return {workers, "fewer workers did worse"};
    }
    return {workers,
            search.found_knee() ? "more workers did not help" : "fewer workers may do as well"};
  }

  // Stays at the best size, until throughput changes, the limits rise or a probe is due.
  Decision hold(const Sample& sample) {
    window_.add(sample);
    until_probe_ -= sample.interval;
    if (!search_ || !window_.good_to(0.07) || window_.seconds() < 2 * sample.interval) {
      return {workers_};
    }
    const Measurement& known = search_->best_measurement();
    const double change =
        std::abs(std::log((window_.rate_per_worker() + 1e-12) / (known.rate_per_worker() + 1e-12)));
    if (change > 0.15 + (3 * std::hypot(window_.error(), known.error()))) {
      probe_period_ = first_probe_seconds;
      restart(stride());
    } else if (until_probe_ <= 0) {
      probe_period_ = std::min(2 * probe_period_, longest_probe_seconds);
      restart(probe_stride);
    } else {
      return step(*search_, sample);
    }
    return {workers_};
  }

  [[nodiscard]] double stride() const {
    return workers_ <= small_pool ? opening_stride : change_stride;
  }

  // Starts a new search. The jitter keeps stages, and copies of a program, from probing a shared
  // service at the same time.
  void restart(double stride) {
    search_.emplace(workers_, stride);
    probing_ = stride == probe_stride;
    holding_ = false;
    until_probe_ = std::max(probe_period_, 20 * load_.usual_duration()) *
                   std::uniform_real_distribution{0.75, 1.25}(random_);
  }

  void forget(std::size_t workers) {
    resize(workers);
    search_.reset();
    holding_ = at_knee_ = false;
    until_probe_ = probe_period_ = first_probe_seconds;
  }

  void resize(std::size_t workers) {
    if (workers != workers_) {
      unsettled_runs_ = workers_ == 0 ? 0 : static_cast<double>(std::max(workers, workers_));
      workers_ = workers;
      since_resize_ = 0;
    }
  }

  Load load_;
  std::size_t workers_ = 0;
  double since_resize_ = 0;
  double unsettled_runs_ = 0;
  double unsaturated_seconds_ = 0;
  double backpressured_seconds_ = 0;
  bool shedding_ = false;
  double broken_silence_ = 0;  // How long the current silence was when the pool last grew.

  std::optional<KneeSearch> search_;
  bool probing_ = false;
  bool holding_ = false;
  bool at_knee_ = false;
  Measurement window_;
  double probe_period_ = first_probe_seconds;
  double until_probe_ = first_probe_seconds;
  std::minstd_rand random_;
};

}  // namespace

ControllerFactory adaptive(std::optional<unsigned> seed) {
  return [seed] { return std::make_unique<Adaptive>(seed ? *seed : std::random_device{}()); };
}

}  // namespace seda
