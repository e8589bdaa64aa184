#pragma once

// A store-load fence split into a side that is free and a side that is costly.
//
// If one thread stores A, calls light_fence() and loads B, while another stores B, calls
// heavy_fence() and loads A, at least one of them sees the other's store.
//
// The pair depends on the kernel's membarrier call. Where the call is missing or forbidden, the
// fences guarantee nothing, and their users take a lock for each event instead.

#include <atomic>

namespace seda::scheduler {

// The first call is quick only while the process has a single thread.
bool fences_available();

inline void light_fence() { std::atomic_signal_fence(std::memory_order_seq_cst); }
void heavy_fence();

}  // namespace seda::scheduler
