#include "controller/plant.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "seda/controller/adaptive.hpp"

namespace test {
namespace {

constexpr double tick_seconds = 0.01;
constexpr std::size_t capacity = 4096;
constexpr double instant = 1e-12;

double stretch(const Work& work, double inside) {
  return work.thrash > 0 ? 1 + std::pow(inside / work.thrash, 2) : 1;
}

}  // namespace

double Work::throughput(double workers, double cores) const {
  const double asleep = sleep * stretch(*this, workers);
  return std::min({workers / (cpu + asleep), cpu > 0 ? cores / cpu : Plant::flood,
                   slots > 0 ? slots / asleep : Plant::flood});
}

Plant::Plant(const std::vector<Work>& works, double cores, unsigned seed)
    : cores_{cores}, random_{seed} {
  for (const Work& work : works) {
    lanes_.push_back({{work, seda::adaptive(seed++)()}, {}, {}});
  }
}

double Plant::run(double seconds, double arrivals_per_second) {
  delivered_ = 0;
  for (long ticks = std::lround(seconds / tick_seconds); ticks > 0; --ticks) {
    tick(arrivals_per_second);
  }
  return delivered_ / seconds;
}

void Plant::tick(double arrivals_per_second) {
  Lane& first = lanes_.front();
  for (double left = tick_seconds; left > instant;) {
    arrived_ = arrivals_per_second == flood ? flood : arrived_;
    const auto room = static_cast<double>(capacity - first.stage.backlog);
    const double taken = std::min(std::floor(arrived_), room);
    first.sample.overflowing = arrived_ >= room + 1;
    arrived_ = first.sample.overflowing ? 0 : arrived_ - taken;
    first.stage.backlog += static_cast<std::size_t>(taken);
    first.sample.offered += taken;
    for (std::size_t index = lanes_.size(); index-- > 0;) {
      settle(index);
    }
    const double step =
        advance(arrivals_per_second == flood ? left : std::min(left, tick_seconds / 10));
    arrived_ += step > 0 ? step * arrivals_per_second : 0;
    left -= step;
  }
  for (Lane& lane : lanes_) {
    decide(lane);
  }
}

// Moves every job on that needs no time to pass.
void Plant::settle(std::size_t index) {
  Lane& lane = lanes_[index];
  std::erase_if(lane.jobs, [&](Job& job) { return finish(index, job); });
  for (; lane.jobs.size() < lane.stage.workers && lane.stage.backlog > 0; --lane.stage.backlog) {
    lane.jobs.push_back(begin(lane));
  }
  const Work& work = lane.stage.work;
  auto sleeping = static_cast<double>(std::ranges::count(lane.jobs, Phase::sleeping, &Job::phase));
  for (Job& job : lane.jobs) {
    if (job.phase == Phase::burning && job.left <= instant) {
      job.phase = Phase::awaiting_slot;
    }
    if (job.phase == Phase::awaiting_slot && (work.slots == 0 || sleeping++ < work.slots)) {
      job.phase = Phase::sleeping;
      job.left = job.sleep * stretch(work, static_cast<double>(lane.jobs.size()));
    }
  }
}

// True if the job has ended and its event has left.
bool Plant::finish(std::size_t index, Job& job) {
  seda::Sample& sample = lanes_[index].sample;
  if (job.phase == Phase::sleeping && job.left <= instant) {
    job.phase = Phase::blocked;
    const double took = now_ - job.began;
    sample.timings += {1, took, took * took};
    ++(job.failed ? sample.failed : sample.completed);
  }
  if (job.phase != Phase::blocked || job.failed) {
    return job.phase == Phase::blocked;
  }
  if (index + 1 == lanes_.size()) {
    ++delivered_;
    return true;
  }
  Lane& next = lanes_[index + 1];
  if (next.stage.backlog == capacity) {
    next.sample.overflowing = true;
    return false;
  }
  ++next.stage.backlog;
  ++next.sample.offered;
  return true;
}

Plant::Job Plant::begin(const Lane& lane) {
  const Work& work = lane.stage.work;
  const bool fails =
      work.fails_above > 0 &&
      static_cast<double>(std::ranges::count(lane.jobs, false, &Job::failed)) >= work.fails_above;
  double scale = fails ? 0.05 : 1;
  if (work.noise == Noise::exponential) {
    scale *= std::exponential_distribution{1.0}(random_);
  } else if (work.noise == Noise::heavy_tailed) {
    scale *= std::lognormal_distribution{-0.72, 1.2}(random_);  // Its mean is 1.
  }
  return {Phase::burning, work.cpu * scale, work.sleep * scale, now_, fails};
}

void Plant::spend(Job& job, double seconds, seda::WorkerTime& time) {
  if (job.phase == Phase::burning) {
    (job.on_core ? time.on_cpu : time.awaiting_cpu) += seconds;
    job.left -= job.on_core ? seconds : 0;
  } else {
    (job.phase == Phase::blocked ? time.downstream : time.blocked) += seconds;
    job.left -= seconds;
  }
}

// Lets time pass until the next job changes, and returns how much.
double Plant::advance(double most) {
  double step = most;
  double free_cores = cores_;
  for (Lane& lane : lanes_) {
    for (Job& job : lane.jobs) {
      job.on_core = job.phase == Phase::burning && --free_cores >= 0;
      if (job.on_core || job.phase == Phase::sleeping) {
        step = std::min(step, job.left);
      }
    }
  }
  for (Lane& lane : lanes_) {
    for (Job& job : lane.jobs) {
      spend(job, step, lane.sample.time);
    }
  }
  now_ += step;
  return step;
}

void Plant::decide(Lane& lane) const {
  Stage& stage = lane.stage;
  seda::Sample sample = std::exchange(lane.sample, {});
  sample.interval = tick_seconds;
  sample.backlog = stage.backlog;
  for (const Job& job : lane.jobs) {
    if (job.phase != Phase::blocked) {
      ++sample.in_flight;
      sample.oldest_in_flight = std::max(sample.oldest_in_flight, now_ - job.began);
    }
  }
  sample.workers = stage.workers;
  sample.max_workers = stage.max_workers;
  sample.cores = cores_;
  const std::size_t workers = stage.controller->decide(sample).workers;
  stage.resizes += workers != stage.workers ? 1 : 0;
  stage.workers = workers;
  stage.peak = std::max(stage.peak, workers);
}

}  // namespace test
