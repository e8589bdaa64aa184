#pragma once

#include <deque>
#include <mutex>
#include <string>
#include <vector>

#include "seda/stages/report.hpp"

namespace seda::monitor {

// The last few minutes of each stage. Thread-safe.
class History {
 public:
  void add(const Report& report);

  // A report from one to two seconds ago. At first it has no stages, which stands for the start.
  [[nodiscard]] Report baseline();

  // Points for plots, and the controller's reasons. There are none for a stage that does not exist.
  [[nodiscard]] std::string json(std::size_t stage);

 private:
  struct Point {
    double at;
    float per_second;
    float workers;
    float wait_p99;
    float service_p99;
  };

  struct Resize {
    double at;
    std::size_t workers;
    std::string reason;
  };

  struct Past {
    std::deque<Point> points;
    std::deque<Resize> resizes;
  };

  std::mutex mutex_;
  std::deque<Report> recent_{1};
  std::vector<Past> stages_;
};

}  // namespace seda::monitor
