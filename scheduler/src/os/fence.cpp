#include "seda/scheduler/os/fence.hpp"

#include <linux/membarrier.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <exception>

namespace seda::scheduler {
namespace {

bool membarrier(int command) { return ::syscall(SYS_membarrier, command, 0, 0) == 0; }

}  // namespace

bool fences_available() {
  static const bool registered = membarrier(MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED);
  return registered;
}

void heavy_fence() {
  if (fences_available() && !membarrier(MEMBARRIER_CMD_PRIVATE_EXPEDITED)) {
    std::terminate();  // Going on without the fence could hand one event to two workers.
  }
}

}  // namespace seda::scheduler
