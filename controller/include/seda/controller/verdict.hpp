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
inline constexpr std::size_t verdict_count = static_cast<std::size_t>(Verdict::breaker_open) + 1;

namespace controller {

// The verdict on one sample. `stuck_after` is in seconds.
Verdict judge(const Sample& sample, bool at_knee, double stuck_after);

// Whether a stage with this verdict holds the pipeline back by itself.
bool is_limiting(Verdict verdict);

// Whether a stage with this verdict lets no events through.
bool is_halting(Verdict verdict);

// Works out how long an event may be inside the handler before its stage counts as stuck.
class StuckThreshold {
 public:
  // Returns `most` seconds, or less if events are waiting and all events so far were quick. While
  // other events still end, returns infinity unless the stage is ordered.
  double stuck_after(const Sample& sample, double most);

 private:
  double longest_run_ = 0;
  double silence_ = 0;  // Seconds since an event last ended.
};

// Smooths a stage's verdicts over about the last second, since single samples flicker.
class RecentVerdict {
 public:
  void add(const Sample& sample, Verdict verdict);
  // For a time in which the stage was idle.
  void add_pause(double seconds);

  [[nodiscard]] Verdict verdict() const;

  // The share of the workers' time that went into service.
  [[nodiscard]] double load() const { return capacity_ > 0 ? service_ / capacity_ : 0; }

  // The share of the offered events that the stage did not get to.
  [[nodiscard]] double shortfall() const { return offered_ > ended_ ? 1 - (ended_ / offered_) : 0; }

 private:
  void fade(double seconds);

  Verdict latest_ = Verdict::idle;
  double pause_ = 0;
  std::array<double, verdict_count> seconds_{};  // These fade together.
  double offered_ = 0;
  double ended_ = 0;
  double service_ = 0;
  double capacity_ = 0;
};

// Adds up how long each verdict has held.
class VerdictHistory {
 public:
  void add(Verdict verdict, double seconds);

  // The verdict that held longest while there was work.
  [[nodiscard]] Verdict prevailing() const;

 private:
  std::array<double, verdict_count> seconds_{};
};

}  // namespace controller
}  // namespace seda
