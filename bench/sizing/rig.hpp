#pragma once

#include <deque>
#include <memory>
#include <seda/seda.hpp>
#include <span>
#include <string>
#include <vector>

#include "component.hpp"

namespace bench {

// A flood of events through some components in a row.
class Rig {
 public:
  struct Shape {
    Nature nature;
    Noise noise = Noise::none;
    int stages = 1;
  };

  Rig(Shape shape, const seda::StageOptions& options);
  Rig(const Rig&) = delete;
  Rig& operator=(const Rig&) = delete;
  ~Rig();

  Component& component() { return components_.front(); }
  [[nodiscard]] seda::StageReport last() const { return pipeline_->report().stage(last_); }
  [[nodiscard]] double rate_over(seda::Duration time) const;

 private:
  std::deque<Component> components_;
  std::string last_;
  std::unique_ptr<seda::Pipeline> pipeline_;
};

// Prints the rough rate of a fixed pool of each size. Returns the sizes that are worth a closer
// look: the first that the next does not beat by a tenth, and the two after it.
std::vector<std::size_t> promising_sizes(Rig::Shape shape);

// The place of the first rate that is within 3% of the highest.
std::size_t first_of_the_best(std::span<const double> rates);

struct Sizer {
  std::string name;
  seda::ControllerFactory controller;
};

// The default controller, and then the classic ones.
std::vector<Sizer> sizers();

}  // namespace bench
