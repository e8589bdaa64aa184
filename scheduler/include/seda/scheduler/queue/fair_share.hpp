#pragma once

#include <cstdint>
#include <vector>

namespace seda::scheduler {

struct Edge;

// Counts what each edge gets into a queue while they compete for its room, so that they get the
// same whatever their number of senders and the length of their runs. Not thread-safe.
class FairShare {
 public:
  // No edge is ever further behind than `most_lag`.
  explicit FairShare(std::int64_t most_lag) : most_lag_{most_lag} {}

  // An edge competes from the moment that it has to wait until it has not for two calls of fade().
  void note_waiting(const Edge& edge);
  void fade();

  void note_served(const Edge& edge, std::int64_t events);

  [[nodiscard]] bool contested() const { return rivals_.size() > 1; }

  // How many more events the first has got than the second. Zero unless both compete.
  [[nodiscard]] std::int64_t lead(const Edge& first, const Edge& second) const;

  // The sum of its leads over those that are behind it.
  [[nodiscard]] std::int64_t debt(const Edge& edge) const;

 private:
  struct Rival {
    const Edge* edge;
    std::int64_t served;
    int fades_left;
  };

  const std::int64_t most_lag_;
  std::vector<Rival> rivals_;
};

}  // namespace seda::scheduler
