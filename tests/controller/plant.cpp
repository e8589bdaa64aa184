#include "plant.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "seda/controller/adaptive.hpp"

namespace test {
namespace {

constexpr double tick_seconds = 0.01;
constexpr std::size_t capacity = 4096;
constexpr std::size_t most_workers = 256;
constexpr double instant = 1e-12;

double stretch(const Work& work, double inside) {
  return work.thrash > 0 ? 1 + std::pow(inside / work.thrash, 2) : 1;
}

Plant::Setup chain_of(const std::vector<Work>& works, double cores, unsigned seed) {
  Plant::Setup setup{.parts = {}, .cores = cores, .seed = seed};
  for (const Work& work : works) {
    const std::size_t count = setup.parts.size();
    setup.parts.push_back({work, count > 0 ? std::vector{count - 1} : std::vector<std::size_t>{}});
  }
  return setup;
}

}  // namespace

double Work::throughput(double workers, double cores) const {
  const double asleep = sleep * stretch(*this, workers);
  return std::min({workers / (cpu + asleep), cpu > 0 ? cores / cpu : Plant::flood,
                   slots > 0 ? slots / asleep : Plant::flood});
}

Best best_fixed_pool(const Work& work, double cores) {
  Best best;
  for (std::size_t size = 1; size <= most_workers; ++size) {
    const auto workers = static_cast<double>(size);
    if (const double rate = work.throughput(workers, cores); rate > best.throughput * 1.0001) {
      best = {rate, workers};
    }
  }
  return best;
}

Plant::Plant(const Setup& setup)
    : cores_{setup.cores},
      schedstat_{setup.schedstat},
      allocator_{setup.cores, setup.max_threads},
      random_{setup.seed} {
  constexpr double shortest_job = 0.001;
  unsigned seed = setup.seed;
  for (const auto& [work, inputs, weight] : setup.parts) {
    for (const std::size_t input : inputs) {
      worker_contexts_.at(input).readers.push_back(worker_contexts_.size());
    }
    worker_contexts_.push_back({{work, seda::adaptive(seed++)()}, inputs.empty()});
    allocator_.add_stage(weight, 1);
    grain_ = std::max(grain_, std::floor(shortest_job / (work.cpu + work.sleep)));
  }
}

Plant::Plant(const std::vector<Work>& chain, double cores, unsigned seed)
    : Plant{chain_of(chain, cores, seed)} {}

double Plant::run(double seconds, double arrivals_per_second) {
  delivered_ = 0;
  for (WorkerContext& worker_context : worker_contexts_) {
    worker_context.stage.cores_used = 0;
  }
  for (long ticks = std::lround(seconds / tick_seconds); ticks > 0; --ticks) {
    tick(arrivals_per_second / grain_);
  }
  for (WorkerContext& worker_context : worker_contexts_) {
    worker_context.stage.cores_used /= seconds;
  }
  return delivered_ / seconds;
}

void Plant::tick(double jobs_per_second) {
  const bool flooded = jobs_per_second == flood;
  for (double left = tick_seconds; left > instant;) {
    const double whole = std::floor(arrived_);
    arrived_ -= whole;
    for (std::size_t index = worker_contexts_.size(); index-- > 0;) {
      if (worker_contexts_[index].takes_arrivals) {
        admit(worker_contexts_[index], flooded ? flood : whole);
      }
      settle(index);
    }
    const double step = advance(flooded ? left : std::min(left, tick_seconds / 10));
    arrived_ += flooded ? 0 : step * jobs_per_second;
    left -= step;
  }
  decide();
}

void Plant::admit(WorkerContext& worker_context, double jobs) const {
  const double taken = std::min(jobs, static_cast<double>(capacity - worker_context.stage.backlog));
  worker_context.stage.backlog += static_cast<std::size_t>(taken);
  worker_context.sample.offered += taken * grain_;
  worker_context.sample.overflowing = worker_context.sample.overflowing || taken < jobs;
}

// Moves every job on that needs no time to pass.
void Plant::settle(std::size_t index) {
  WorkerContext& worker_context = worker_contexts_[index];
  std::erase_if(worker_context.jobs, [&](Job& job) { return finish(worker_context, job); });
  const std::size_t workers =
      std::min(worker_context.stage.workers, allocator_.throttle(index).value_or(most_workers));
  for (; worker_context.jobs.size() < workers && worker_context.stage.backlog > 0;
       --worker_context.stage.backlog) {
    worker_context.jobs.push_back(begin(worker_context));
  }
  const Work& work = worker_context.stage.work;
  auto sleeping =
      static_cast<double>(std::ranges::count(worker_context.jobs, Phase::sleeping, &Job::phase));
  for (Job& job : worker_context.jobs) {
    if (job.phase == Phase::burning && job.left <= instant) {
      job.phase = Phase::awaiting_slot;
    }
    if (job.phase == Phase::awaiting_slot && (work.slots == 0 || sleeping++ < work.slots)) {
      job.phase = Phase::sleeping;
      job.left = job.sleep * stretch(work, static_cast<double>(worker_context.jobs.size()));
    }
  }
}

// True if the job has ended and its event has left.
bool Plant::finish(WorkerContext& worker_context, Job& job) {
  seda::Sample& sample = worker_context.sample;
  if (job.phase == Phase::sleeping && job.left <= instant) {
    job.phase = Phase::blocked;
    const double took = now_ - job.began;
    sample.timings += {grain_, took, took * took / grain_, 1};
    (job.failed ? sample.failed : sample.completed) += grain_;
  }
  if (job.phase != Phase::blocked || job.failed) {
    return job.phase == Phase::blocked;
  }
  for (const std::size_t reader : worker_context.readers) {
    if (worker_contexts_[reader].stage.backlog == capacity) {
      worker_contexts_[reader].sample.overflowing = true;
      return false;
    }
  }
  for (const std::size_t reader : worker_context.readers) {
    admit(worker_contexts_[reader], 1);
  }
  delivered_ += &worker_context == &worker_contexts_.back() ? grain_ : 0;
  return true;
}

Plant::Job Plant::begin(const WorkerContext& worker_context) {
  const Work& work = worker_context.stage.work;
  const bool fails =
      work.fails_above > 0 && static_cast<double>(std::ranges::count(
                                  worker_context.jobs, false, &Job::failed)) >= work.fails_above;
  double scale = grain_ * (fails ? 0.05 : 1);
  if (work.noise == Noise::exponential) {
    scale *= std::exponential_distribution{1.0}(random_);
  } else if (work.noise == Noise::heavy_tailed) {
    scale *= std::lognormal_distribution{-0.72, 1.2}(random_);  // Its mean is 1.
  }
  return {Phase::burning, work.cpu * scale, work.sleep * scale, now_, fails, now_, slice_of(work)};
}

// Slow events get longer slices than a kernel gives, or there would be too many to simulate.
double Plant::slice_of(const Work& work) const { return std::max(0.0015, grain_ * work.cpu / 2); }

void Plant::assign_cores() {
  burning_.clear();
  for (WorkerContext& worker_context : worker_contexts_) {
    for (Job& job : worker_context.jobs) {
      job.on_core = job.phase == Phase::burning;
      if (job.on_core) {
        burning_.push_back(&job);
      }
    }
  }
  if (static_cast<double>(burning_.size()) > cores_) {
    const auto waiting = burning_.begin() + std::lround(cores_);
    std::ranges::nth_element(burning_, waiting, {}, &Job::queued);
    std::for_each(waiting, burning_.end(), [](Job* job) { job->on_core = false; });
  }
}

void Plant::spend(WorkerContext& worker_context, Job& job, double seconds) const {
  seda::WorkerTime& time = worker_context.sample.time;
  double& running = job.on_core ? time.on_cpu : time.awaiting_cpu;
  double& resting = job.phase == Phase::blocked ? time.downstream : time.blocked;
  (job.phase == Phase::burning ? running : resting) += seconds;
  job.left -= job.progresses() ? seconds : 0;
  job.slice -= job.on_core ? seconds : 0;
  if (job.slice <= instant) {
    job.slice = slice_of(worker_context.stage.work);
    job.queued = now_ + seconds;
  }
}

// Lets time pass until the next job changes, and returns how much.
double Plant::advance(double most) {
  assign_cores();
  double step = most;
  for (const WorkerContext& worker_context : worker_contexts_) {
    for (const Job& job : worker_context.jobs) {
      step = job.progresses() ? std::min(step, job.left) : step;
      step = job.on_core ? std::min(step, job.slice) : step;
    }
  }
  for (WorkerContext& worker_context : worker_contexts_) {
    for (Job& job : worker_context.jobs) {
      spend(worker_context, job, step);
    }
  }
  now_ += step;
  return step;
}

void Plant::complete_sample(WorkerContext& worker_context) {
  seda::Sample& sample = worker_context.sample;
  sample.interval = tick_seconds;
  sample.backlog = worker_context.stage.backlog * static_cast<std::size_t>(grain_);
  for (const Job& job : worker_context.jobs) {
    if (job.phase != Phase::blocked) {
      ++sample.in_flight;
      sample.oldest_in_flight = std::max(sample.oldest_in_flight, now_ - job.began);
    }
  }
  sample.workers = sample.threads = worker_context.stage.workers;
  sample.max_workers = most_workers;
  if (!schedstat_) {
    guess_waits(worker_context);
  }
  worker_context.stage.cores_used += sample.time.on_cpu;
}

void Plant::guess_waits(WorkerContext& worker_context) {
  seda::WorkerTime& time = worker_context.sample.time;
  const double off_cpu = time.awaiting_cpu + time.blocked;
  if (worker_context.jobs.empty() || off_cpu == 0) {
    return;
  }
  constexpr int looks = 4;
  double runnable = 0;
  for (int look = 0; look < looks; ++look) {
    runnable += worker_context.jobs[random_() % worker_context.jobs.size()].phase == Phase::burning
                    ? 1.0 / looks
                    : 0;
  }
  time.awaiting_cpu = std::clamp((runnable * (time.on_cpu + off_cpu)) - time.on_cpu, 0.0, off_cpu);
  time.blocked = off_cpu - time.awaiting_cpu;
}

void Plant::decide() {
  for (std::size_t index = 0; index < worker_contexts_.size(); ++index) {
    complete_sample(worker_contexts_[index]);
    allocator_.observe(index, worker_contexts_[index].sample);
  }
  allocator_.divide();
  for (std::size_t index = 0; index < worker_contexts_.size(); ++index) {
    Stage& stage = worker_contexts_[index].stage;
    seda::Sample sample = std::exchange(worker_contexts_[index].sample, {});
    allocator_.apply(index, sample);
    const std::size_t workers =
        allocator_.grant(index, std::clamp(stage.controller->decide(sample).workers,
                                           sample.min_workers, sample.max_workers));
    stage.resizes += workers != stage.workers ? 1 : 0;
    stage.workers = workers;
    stage.peak = std::max(stage.peak, workers);
  }
}

}  // namespace test
