#pragma once

#include <cstdint>
#include <vector>

namespace seda::scheduler {

struct Edge;

// Counts the events that each edge gets into a queue while the edges compete for room. The counts
// let every edge get an equal share, whatever its number of senders and the length of their runs.
// Not thread-safe.
class FairShare {
 public:
  // No edge is ever counted as more than `most_lag` events behind another.
  explicit FairShare(std::int64_t most_lag) : most_lag_{most_lag} {}

  // An edge competes from note_waiting() until the second tick() after its last wait.
  void note_waiting(const Edge& edge);
  void tick();

  void note_served(const Edge& edge, std::int64_t events);

  [[nodiscard]] bool contested() const { return rivals_.size() > 1; }

  // How many more events `first` has got in than `second`. Zero unless both compete.
  [[nodiscard]] std::int64_t lead(const Edge& first, const Edge& second) const;

  // The sum of the edge's leads over the edges that are behind it.
  [[nodiscard]] std::int64_t total_lead(const Edge& edge) const;

 private:
  struct Rival {
    const Edge* edge;
    std::int64_t served;
    int ticks_left;
  };

  const std::int64_t most_lag_;
  std::vector<Rival> rivals_;
};

}  // namespace seda::scheduler
