#pragma once

#include <cstdint>

namespace seda::scheduler {

// How a thread takes turns on a CPU. None changes its share of the CPU or needs a privilege.
enum class TimeSlice : std::uint8_t {
  brief,  // It is run as soon as it wakes, ahead of threads with the usual slice.
  usual,
  batch,    // It never takes the CPU from a running thread when it wakes.
  patient,  // The same, with a long slice. A thread near the end of its slice gives way to none.
};

// False if the host has given this thread a scheduling policy, which is then to be left alone.
bool may_choose_time_slice();

// Applies to this thread. False if the kernel has no such slice: `brief` came with Linux 6.12.
bool use_time_slice(TimeSlice slice);

}  // namespace seda::scheduler
