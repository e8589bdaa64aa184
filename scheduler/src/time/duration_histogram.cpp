#include "seda/scheduler/time/duration_histogram.hpp"

#include <algorithm>
#include <array>
#include <boost/histogram/axis/regular.hpp>
#include <numeric>

namespace seda::scheduler {
namespace {

namespace axis = boost::histogram::axis;

constexpr int bin_count = 240;
constexpr double shortest = 1e-7;
constexpr double longest = 1e5;

}  // namespace

struct DurationHistogram::Bins {
  axis::regular<double, axis::transform::log> seconds{bin_count, shortest, longest};
  std::array<std::int64_t, bin_count> counts{};
  double sum = 0;
};

DurationHistogram::DurationHistogram() : bins_{std::make_unique<Bins>()} {}

DurationHistogram::~DurationHistogram() = default;

void DurationHistogram::add(Duration duration, std::int64_t times) {
  const int bin = bins_->seconds.index(std::max(to_seconds(duration), shortest));
  bins_->counts[static_cast<std::size_t>(std::clamp(bin, 0, bin_count - 1))] += times;
  bins_->sum += to_seconds(duration) * static_cast<double>(times);
}

Duration DurationHistogram::quantile(double fraction) const {
  const auto& counts = bins_->counts;
  double rank = fraction * static_cast<double>(std::reduce(counts.begin(), counts.end()));
  for (std::size_t bin = 0; bin < counts.size(); ++bin) {
    const auto count = static_cast<double>(counts[bin]);
    if (count > 0 && rank <= count) {
      return from_seconds(bins_->seconds.value(static_cast<double>(bin) + (rank / count)));
    }
    rank -= count;
  }
  return {};
}

Distribution DurationHistogram::distribution() const {
  std::array<std::int64_t, bin_count> at_most{};
  std::partial_sum(bins_->counts.begin(), bins_->counts.end(), at_most.begin());
  Distribution result{.sum = bins_->sum};
  std::ranges::transform(Distribution::bounds, result.at_most.begin(), [&](double bound) {
    constexpr double just_under = 0.99;  // Each bound is at the end of a bin, or nearly so.
    return at_most.at(static_cast<std::size_t>(bins_->seconds.index(just_under * bound)));
  });
  result.at_most.back() = static_cast<std::uint64_t>(at_most.back());
  return result;
}

}  // namespace seda::scheduler
