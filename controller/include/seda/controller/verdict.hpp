#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "seda/controller/sample.hpp"

namespace seda {

// What limits a stage.
enum class Verdict : std::uint8_t {
  idle,
  keeping_up,
  cpu_bound,
  starved,    // Its workers are blocked and at their limit, with CPU to spare.
  contended,  // More workers did not help.
  backpressured,
  rate_limited,
  stuck,
  breaker_open,
};

std::string_view to_string(Verdict verdict);

namespace controller {

// `stuck_after` is in seconds.
Verdict judge(const Sample& sample, bool at_knee, double stuck_after);

// Whether a stage with this verdict holds the pipeline back by itself.
bool is_limiting(Verdict verdict);

// Adds up how long each verdict has held.
class VerdictHistory {
 public:
  void add(Verdict verdict, double seconds);

  // The verdict that held longest while there was work.
  [[nodiscard]] Verdict prevailing() const;

 private:
  std::array<double, static_cast<std::size_t>(Verdict::breaker_open) + 1> seconds_{};
};

}  // namespace controller
}  // namespace seda
