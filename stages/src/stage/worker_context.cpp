#include "seda/stages/detail/worker_context.hpp"

namespace seda::detail {

void WorkerContext::fail(void* event, const std::exception_ptr& error) noexcept {
  failure_sink_.fail(*this, event, {.error = error});
}

bool WorkerContext::fail_attempt(void* event, const std::exception_ptr& error) noexcept {
  const Attempt::End end = attempt_.conclude();
  if (end == Attempt::End::taken_over) {
    return false;
  }
  failure_sink_.fail(*this, event, {.error = error, .timed_out = end == Attempt::End::late});
  return true;
}

}  // namespace seda::detail
