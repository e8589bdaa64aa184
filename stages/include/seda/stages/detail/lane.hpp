#pragma once

#include <exception>
#include <stop_token>
#include <string>

#include "seda/scheduler/claim.hpp"
#include "seda/stages/detail/emitter.hpp"

namespace seda::detail {

class Faults;

// What one thread needs in order to run a stage's code. Only that thread uses it.
class Lane {
 public:
  Lane(Faults& faults, std::deque<Output>& outputs, scheduler::Stopwatch& blocked,
       std::stop_token stop)
      : emitter_{outputs, blocked}, stop_{std::move(stop)}, faults_{faults} {}

  scheduler::Claim& claim() { return claim_; }
  Emitter& emitter() { return emitter_; }
  [[nodiscard]] const std::stop_token& stop_token() const { return stop_; }

  // Each ends the claim's current event. `event` is null if the handler has consumed it.
  void fail(void* event, const std::exception_ptr& error) noexcept;
  void fail(void* event, std::string reason) noexcept;

  // For a source, whose events are in no claim.
  void fail_unclaimed(void* event, std::string reason) noexcept;

 private:
  scheduler::Claim claim_;
  Emitter emitter_;
  std::stop_token stop_;
  Faults& faults_;
};

}  // namespace seda::detail
