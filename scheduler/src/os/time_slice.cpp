#include "seda/scheduler/os/time_slice.hpp"

#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstdint>

namespace seda::scheduler {
namespace {

// Shorter than any kernel's default slice, which is at least 0.7 ms. A much shorter slice would let
// each timer tick preempt a thread in the middle of a short event.
constexpr std::uint64_t brief_slice_ns = 500'000;

// No longer than this, since a thread that is preempted while it holds a lock may have to wait for
// the whole slice of another thread.
constexpr std::uint64_t patient_slice_ns = 30'000'000;

// Zero is the kernel's default.
std::uint64_t nanoseconds_of(TimeSlice slice) {
  if (slice == TimeSlice::brief) {
    return brief_slice_ns;
  }
  return slice == TimeSlice::patient ? patient_slice_ns : 0;
}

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

bool may_choose_time_slice() { return ::sched_getscheduler(0) == SCHED_OTHER; }

bool use_time_slice(TimeSlice slice) {
  Attributes attributes;
  if (!read(attributes) || (attributes.policy != SCHED_OTHER && attributes.policy != SCHED_BATCH)) {
    return false;
  }
  const bool preempts = slice == TimeSlice::brief || slice == TimeSlice::usual;
  attributes.policy = preempts ? SCHED_OTHER : SCHED_BATCH;
  attributes.runtime = nanoseconds_of(slice);
  // An older kernel accepts the call and ignores the slice.
  return ::syscall(SYS_sched_setattr, 0, &attributes, 0) == 0 &&
         (slice != TimeSlice::brief || (read(attributes) && attributes.runtime == brief_slice_ns));
}

}  // namespace seda::scheduler
