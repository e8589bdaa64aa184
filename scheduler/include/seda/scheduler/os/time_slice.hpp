#pragma once

#include <cstdint>

namespace seda::scheduler {

// How a thread takes turns on a CPU. No choice changes its share of the CPU or needs a privilege.
enum class TimeSlice : std::uint8_t {
  brief,  // The thread runs as soon as it wakes, ahead of threads with the usual slice.
  usual,
  batch,  // The thread never preempts a running thread when it wakes.
  // Like `batch`, with a long slice. The kernel does not preempt a thread near the end of its
  // slice, and a long slice ends less often.
  patient,
};

// False if the host program has given this thread a scheduling policy, which must be left alone.
bool may_choose_time_slice();

// Applies to this thread. False if the kernel has no such slice: `brief` came with Linux 6.12.
bool use_time_slice(TimeSlice slice);

}  // namespace seda::scheduler
