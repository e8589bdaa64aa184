#include "knee_search.hpp"

#include <algorithm>
#include <cmath>

namespace seda::controller {
namespace {

// Twice the threads must bring 2^0.1, or 7%, more throughput.
constexpr double price_of_threads = 0.1;

// Sizes that differ by less than this factor are not worth telling apart.
constexpr double resolution = 1.3;

constexpr double longest_stride = 4;
constexpr double finest_tolerance = 0.03;

double ratio(std::size_t a, std::size_t b) {
  return static_cast<double>(std::max(a, b)) / static_cast<double>(std::min(a, b));
}

double log_throughput(const auto& point) {
  return std::log(
      std::max(static_cast<double>(point.first) * point.second.rate_per_worker(), 1e-12));
}

double score(const auto& point) {
  return log_throughput(point) - (price_of_threads * std::log(static_cast<double>(point.first)));
}

// 1 where throughput grows in step with the workers, and 0 where it is flat.
double elasticity(const auto& smaller, const auto& larger) {
  return (log_throughput(larger) - log_throughput(smaller)) /
         std::log(ratio(smaller.first, larger.first));
}

double tolerance_for(double size_ratio) {
  return std::clamp(0.15 * std::log(size_ratio), finest_tolerance, 0.2);
}

std::size_t scaled(std::size_t size, double factor) {
  return static_cast<std::size_t>(std::lround(static_cast<double>(size) * factor));
}

}  // namespace

KneeSearch::KneeSearch(std::size_t start, double first_stride)
    : points_{{start, {}}},
      first_stride_{first_stride},
      trial_{start},
      tolerance_{tolerance_for(first_stride)} {}

bool KneeSearch::add(const Sample& sample) {
  Measurement& measurement = points_[trial_];
  measurement.add(sample);
  runs_in_trial_ += sample.timings.runs;
  return runs_in_trial_ >= static_cast<double>(trial_) && measurement.good_to(tolerance_);
}

// A larger size has to win by more than the noise, or the search would wander along a plateau.
KneeSearch::Point KneeSearch::find_best() const {
  auto best = points_.begin();
  for (auto point = std::next(best); point != points_.end(); ++point) {
    const double noise = std::min(0.3, std::hypot(best->second.error(), point->second.error()));
    if (score(*point) > score(*best) + 0.7 * noise) {
      best = point;
    }
  }
  return best;
}

std::optional<std::size_t> KneeSearch::next(Bounds bounds) {
  const auto best = find_best();
  const auto chosen = choose(best, bounds);
  runs_in_trial_ = 0;
  trial_ = best->first;
  if (!chosen) {
    return std::nullopt;
  }
  tolerance_ = tolerance_for(ratio(*chosen, best->first));
  // A roughly measured size may be the best only by luck. Unless the search is still growing the
  // pool, the best size is first measured as precisely as the chosen size will be.
  if ((*chosen > best->first && !found_knee()) || best->second.good_to(tolerance_)) {
    trial_ = *chosen;
  }
  return trial_;
}

std::optional<std::size_t> KneeSearch::choose(Point best, Bounds bounds) const {
  const std::size_t size = best->first;
  const bool lowest = best == points_.begin();
  const bool highest = std::next(best) == points_.end();
  const bool may_descend = lowest && size > bounds.least && bounds.look_below;
  if (highest && size < bounds.most && !(may_descend && bounds.below_first)) {
    double stride = first_stride_;
    if (!lowest) {
      const auto& below = *std::prev(best);
      const double last = ratio(below.first, size);
      stride = std::min(last * last, elasticity(below, *best) >= 0.7 ? longest_stride : 2);
    }
    return std::clamp(scaled(size, stride), size + 1, bounds.most);
  }
  if (may_descend) {
    const double last = highest ? first_stride_ : ratio(size, std::next(best)->first);
    const double stride = points_.size() > 2 ? last * last : std::min(last, 2.0);
    return std::clamp(scaled(size, 1 / std::min(stride, longest_stride)), bounds.least, size - 1);
  }
  return narrow(best);
}

std::optional<std::size_t> KneeSearch::narrow(Point best) const {
  const std::size_t size = best->first;
  const std::size_t above = std::next(best) == points_.end() ? size : std::next(best)->first;
  std::size_t below = size;
  // Where throughput grew in step with the workers, no knee lies between the two sizes.
  if (best != points_.begin() && elasticity(*std::prev(best), *best) < 0.9) {
    below = std::prev(best)->first;
  }
  // If throughput grew in step up to this size and is flat by the next, try the size at which the
  // rising line meets the flat one.
  if (best != points_.begin() && below == size && above > size) {
    const double gain = std::exp(log_throughput(*std::next(best)) - log_throughput(*best));
    const std::size_t corner = scaled(size, gain);
    if (gain > 1 + (2 * finest_tolerance) && corner > size && corner < above) {
      return corner;
    }
  }
  const auto width = [size](std::size_t other) {
    return std::max(size, other) - std::min(size, other) > 1 ? ratio(size, other) : 1;
  };
  const std::size_t other = width(above) >= width(below) ? above : below;
  if (width(other) <= resolution) {
    return std::nullopt;
  }
  const std::size_t low = std::min(size, other);
  return std::clamp(scaled(low, std::sqrt(width(other))), low + 1, std::max(size, other) - 1);
}

}  // namespace seda::controller
