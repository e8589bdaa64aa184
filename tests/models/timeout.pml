// Attempt: a call of a handler races with its timeout. It returns in time or expires, never both.
// Its event ends once, nothing is emitted after the expiry, and an heir never shares the context.
// The worker makes two calls, and the watchdog has found the first to be overdue.
//
// BUG_ORDINARY_FENCE    The watchdog's fence orders only its own thread.
// BUG_NO_LIGHT_FENCE    The compiler moves the worker's load before its store.
// BUG_NO_SECOND_LOOK    The watchdog goes by the step that it read before the fence.
// BUG_SEIZES_AN_EMIT    An heir takes the context in the middle of an emit.
// BUG_IGNORES_THE_HEIR  The worker goes on while its heir is at work.

#define CALLS 2
#define INSIDE 1
#define EMITTING 2
#define PHASE (INSIDE | EMITTING)
#define step_of(index) ((index) * (PHASE + 1))

#include "parts/lock.pml"
#include "parts/memory.pml"

mtype = { running, expired, seized, released };
mtype state = running;
bool mutex;
Word step, contested;

bool context_in_use, first_has_expired;
byte outcomes[CALLS];

inline use_context() { atomic { assert(!context_in_use); context_in_use = true }; context_in_use = false }

// Attempt::advance and Attempt::is_running
inline advance(value, in_time) {
  store_then_load(step, value, contested, seen);
  in_time = !seen;
  if
  :: seen -> lock(mutex); in_time = (state == running); drain(step); unlock(mutex)
  :: else
  fi
}

// Attempt::Emitting
inline emit() {
  began_late = first_has_expired && index == 0;
  advance(step_of(index) | PHASE, in_time);
  if
  :: in_time -> assert(!began_late); use_context()
  :: else
  fi;
  store(step, step_of(index) | INSIDE)
}

// Attempt::conclude
inline conclude() {
#ifdef BUG_IGNORES_THE_HEIR
  lock(mutex);
#else
  atomic { !mutex && state != seized -> mutex = true };
#endif
  taken_over = (state != expired);
  state = running;
  contested.memory = !fences_available;
  unlock(mutex)
}

proctype worker() {
  byte index, seen;
  bool in_time, began_late, taken_over;
  for (index : 0 .. CALLS - 1) {
    drain(step);  // This keeps the buffer short, and no step of an earlier call matters any more.
    store(step, step_of(index) | INSIDE);  // Attempt::enter
    if
    :: emit()
    :: skip
    fi;
    advance(step_of(index), in_time);  // Attempt::leave
    if
    :: in_time -> outcomes[index]++; assert(index > 0 || !first_has_expired)
    :: else ->
      assert(index == 0);
      conclude();
      if
      :: taken_over -> break
      :: else -> use_context(); outcomes[index]++
      fi
    fi
  };
  use_context()
}

inline look(inside) { load(step, seen); inside = (seen & ~EMITTING) == INSIDE }

// Attempt::expire
inline expire() {
  lock(mutex);
  look(inside);
  if
  :: inside ->
    contested.memory = true;
    heavy_fence(contested, step);
#ifndef BUG_NO_SECOND_LOOK
    look(inside);
#endif
    if
    :: inside -> state = expired; first_has_expired = true
    :: else -> contested.memory = !fences_available
    fi
  :: else
  fi;
  unlock(mutex)
}

// Attempt::seize
inline seize() {
  lock(mutex);
  load(step, seen);
#ifdef BUG_SEIZES_AN_EMIT
  seen = seen & ~EMITTING;
#endif
  inherits = (state == expired && (seen & PHASE) == INSIDE);
  state = (inherits -> seized : state);
  unlock(mutex)
}

proctype watchdog() {
  byte seen;
  bool inside, inherits;
  expire();
  seize();
  if
  :: inherits ->  // Watchdog::inherit
    use_context();
    outcomes[0]++;
    lock(mutex);
    state = released;
    unlock(mutex)
  :: else
  fi
}

init {
  atomic { choose_kernel(); contested.memory = !fences_available; run worker(); run watchdog() };
  _nr_pr == 1;
  assert(outcomes[0] == 1)
}
