#pragma once

#include <cstddef>
#include <map>
#include <optional>

#include "measurement.hpp"

namespace seda::controller {

// Finds the pool size past which more workers no longer pay.
//
// Sizes are compared by throughput, less a small price for each doubling of the threads. The search
// steps outwards from the best size until a worse size lies on each side, and then halves the wider
// gap. Sizes that are far apart are measured only roughly, and close ones precisely.
class KneeSearch {
 public:
  struct Bounds {
    std::size_t least;
    std::size_t most;
    bool look_below;   // Whether it is worth trying sizes below all that were tried.
    bool below_first;  // Whether to try smaller sizes before larger ones.
  };

  // `first_stride` is the factor by which the first trial differs from `start`.
  KneeSearch(std::size_t start, double first_stride);

  // Adds a sample of the size under trial. True once that size is known well enough.
  bool add(const Sample& sample);

  // Chooses the next size to try. Nothing if the search is over, for these bounds.
  std::optional<std::size_t> next(Bounds bounds);

  [[nodiscard]] std::size_t best() const { return find_best()->first; }
  [[nodiscard]] const Measurement& best_measurement() const { return find_best()->second; }

  // Whether a larger size was tried, and was no better.
  [[nodiscard]] bool found_knee() const { return std::next(find_best()) != points_.end(); }

 private:
  using Points = std::map<std::size_t, Measurement>;
  using Point = Points::const_iterator;

  [[nodiscard]] Point find_best() const;
  [[nodiscard]] std::optional<std::size_t> choose(Point best, Bounds bounds) const;
  [[nodiscard]] std::optional<std::size_t> narrow(Point best) const;

  Points points_;
  double first_stride_;
  std::size_t trial_;
  double tolerance_;
  double runs_in_trial_ = 0;
};

}  // namespace seda::controller
