#include "seda/scheduler/fence.hpp"

#include <linux/membarrier.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <exception>

namespace seda::scheduler {
namespace {

bool membarrier(int command) { return ::syscall(SYS_membarrier, command, 0, 0) == 0; }

bool register_process() {
  static const bool registered = membarrier(MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED);
  return registered;
}

}  // namespace

AsymmetricFence::AsymmetricFence() : kernel_assisted_{register_process()} {}

void AsymmetricFence::heavy() const {
  if (!kernel_assisted_) {
    full();
  } else if (!membarrier(MEMBARRIER_CMD_PRIVATE_EXPEDITED)) {
    std::terminate();  // Going on without the fence could hand one event to two workers.
  }
}

void AsymmetricFence::full() { std::atomic_thread_fence(std::memory_order_seq_cst); }

}  // namespace seda::scheduler
