// Atomics that are not sequentially consistent, and the fences of scheduler/os/fence.hpp.
//
// A store waits in a buffer until a fence, or a release by its thread, forces it out, and may
// reach memory at any time before. Each word has its own buffer, so stores to different words
// can overtake one another, as on Arm.

typedef Word {
  byte memory;
  chan buffer = [4] of { byte }
}

// False where the kernel forbids membarrier.
bool fences_available;

inline choose_kernel() {
  if
  :: fences_available = true
  :: fences_available = false
  fi
}

inline store(word, value) { atomic { assert(nfull(word.buffer)); word.buffer!value } }

// Only for a thread that has no store of its own in the buffer.
inline load(word, value) {
  atomic {
    do
    :: word.buffer?word.memory
    :: break
    od;
    value = word.memory
  }
}

inline drain(word) {
  atomic {
    do
    :: nempty(word.buffer) -> word.buffer?word.memory
    :: empty(word.buffer) -> break
    od
  }
}

// `ours` is the word that the caller has stored to, and `theirs` is the other thread's.
inline heavy_fence(ours, theirs) {
  if
  :: fences_available ->
    drain(ours);
#ifndef BUG_ORDINARY_FENCE
    drain(theirs)
#endif
  :: else
  fi
}

// A store, light_fence() and a load.
inline store_then_load(stored, value, loaded, result) {
#ifdef BUG_NO_LIGHT_FENCE
  load(loaded, result);
  store(stored, value)
#else
  store(stored, value);
  load(loaded, result)
#endif
}
