#pragma once

namespace seda::scheduler {

// Asks the kernel for the shortest time slice for this thread, or for the usual one. A thread with
// a short slice gets the same share of the CPU, but is run as soon as it wakes. It needs no
// privilege. False if the kernel has no such thing, as before Linux 6.12.
bool use_short_time_slice(bool wanted);

}  // namespace seda::scheduler
