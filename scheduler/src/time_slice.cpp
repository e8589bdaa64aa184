#include "seda/scheduler/time_slice.hpp"

#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstdint>

namespace seda::scheduler {
namespace {

constexpr std::uint64_t shortest_slice_ns = 100'000;

// The kernel's `sched_attr`, whose own header clashes with glibc's.
struct Attributes {
  std::uint32_t size = sizeof(Attributes);
  std::uint32_t policy = 0;
  std::uint64_t flags = 0;
  std::int32_t nice = 0;
  std::uint32_t priority = 0;
  std::uint64_t runtime = 0;
  std::uint64_t deadline = 0;
  std::uint64_t period = 0;
};

bool read(Attributes& attributes) {
  return ::syscall(SYS_sched_getattr, 0, &attributes, sizeof attributes, 0) == 0;
}

}  // namespace

bool use_short_time_slice(bool wanted) {
  Attributes attributes;
  if (!read(attributes) || attributes.policy != SCHED_OTHER) {
    return false;
  }
  attributes.runtime = wanted ? shortest_slice_ns : 0;
  // An older kernel accepts the call and ignores the slice.
  return ::syscall(SYS_sched_setattr, 0, &attributes, 0) == 0 && read(attributes) &&
         (!wanted || attributes.runtime == shortest_slice_ns);
}

}  // namespace seda::scheduler
