#include "seda/stages/detail/worker_context.hpp"

namespace seda::detail {

void Lane::fail(void* event, const std::exception_ptr& error) noexcept {
  referee_.fail(*this, event, {.error = error});
}

bool Lane::fail_attempt(void* event, const std::exception_ptr& error) noexcept {
  const Attempt::End end = attempt_.conclude();
  if (end == Attempt::End::taken_over) {
    return false;
  }
  referee_.fail(*this, event, {.error = error, .timed_out = end == Attempt::End::late});
  return true;
}

}  // namespace seda::detail
