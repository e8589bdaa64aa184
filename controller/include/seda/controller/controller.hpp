#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <string_view>

#include "seda/controller/sample.hpp"

namespace seda {

struct Decision {
  std::size_t workers = 1;
  std::string_view reason{};  // Why the size changes, in words for an operator.
};

// Sizes the pool of one stage. A plain state machine: no threads, no clock, no I/O.
//
// decide() is called about every 10 ms while the stage has work, and not at all while it is idle.
// The decision is clamped to the stage's bounds, and the next sample shows the size that resulted.
class Controller {
 public:
  Controller() = default;
  Controller(const Controller&) = delete;
  Controller& operator=(const Controller&) = delete;
  virtual ~Controller() = default;

  virtual Decision decide(const Sample& sample) = 0;

  // Whether the pool is held down because more workers were tried and did not help.
  [[nodiscard]] virtual bool at_knee() const { return false; }
};

using ControllerFactory = std::function<std::unique_ptr<Controller>()>;

}  // namespace seda
