// Taking a run back: wherever a worker is in its run when the supervisor takes the rest, and even
// if a handler never returns, each event begins exactly once and the tally is right.
// A second worker gets what was taken back, and can lose it in the same way.
//
// BUG_ORDINARY_FENCE       The taker's fence orders only its own thread.
// BUG_NO_LIGHT_FENCE       The compiler moves the worker's load before its store.
// BUG_NO_SECOND_LOOK       The taker goes by the progress that it read before the fence.
// BUG_NO_CONTEST           A worker that sees the lowered limit gives up without asking.
// BUG_LIMIT_WITHOUT_FENCE  Workers skip the lock although the kernel has no membarrier.

#define WORKERS 2
#define EVENTS 3
#define TICKS 2

#include "parts/lock.pml"
#include "parts/memory.pml"

typedef Claim {
  bool open;
  byte first, owned, unbegun, accounted
}

Claim claims[WORKERS];
Word begun[WORKERS], limit[WORKERS];

bool backlog_mutex;
bool waiting[EVENTS] = true;
byte completed;

byte calls[EVENTS];  // How often the handler was called for each event.
byte stuck;

#define min(a, b) ((a) < (b) -> (a) : (b))

// Backlog::update_progress and Backlog::own
inline update_progress(w, progress) {
  atomic {
    more = min(progress - claims[w].owned, claims[w].unbegun);
    if
    :: more > 0 ->
      claims[w].owned = claims[w].owned + more;
      claims[w].unbegun = claims[w].unbegun - more
    :: else
    fi;
    more = min(progress - 1, claims[w].owned) - claims[w].accounted;
    if
    :: more > 0 -> completed = completed + more; claims[w].accounted = claims[w].accounted + more
    :: else
    fi;
    more = 0
  }
}

inline unlock_as_worker() { drain(begun[me]); unlock(backlog_mutex) }

// Backlog::claim, for the oldest run that waits
inline claim() {
  atomic {
    !backlog_mutex && (waiting[0] || waiting[1] || waiting[2]);
    first = (waiting[0] -> 0 : (waiting[1] -> 1 : 2));
    do
    :: first + kept < EVENTS && waiting[first + kept] -> waiting[first + kept] = false; kept++
    :: else -> break
    od;
    claims[me].open = true;
    claims[me].first = first;
    claims[me].owned = 1;
    claims[me].unbegun = kept - 1;
    begun[me].memory = 1;
#ifdef BUG_LIMIT_WITHOUT_FENCE
    limit[me].memory = kept
#else
    limit[me].memory = (fences_available -> kept : 0)
#endif
  }
}

// Claim::begin, Claim::contest and Claim::confirm
inline begin(granted) {
  store_then_load(begun[me], index + 1, limit[me], seen);
  granted = index < seen;
  seen = 0;
#ifndef BUG_NO_CONTEST
  if
  :: !granted && index < kept ->
    lock(backlog_mutex);
    update_progress(me, index + 1);
    kept = claims[me].owned + claims[me].unbegun;
    granted = index < kept;
    unlock_as_worker()
  :: else
  fi
#endif
}

// Backlog::end
inline end_claim() {
  lock(backlog_mutex);
  update_progress(me, index + 1);
  atomic {
    assert(claims[me].unbegun == 0 && claims[me].accounted == claims[me].owned);
    claims[me].open = false;
    claims[me].owned = 0;
    claims[me].accounted = 0;
    index = 0;
    kept = 0
  };
  unlock_as_worker()
}

proctype worker(byte me) {
  byte first, kept, index, seen;
  short more;
  bool granted;
end_idle:
  do
  :: claim();
    do
    :: atomic { calls[first + index]++; assert(calls[first + index] == 1) };
      if
      :: atomic { me == 0 -> stuck++ }; goto never_returns
      :: index++
      fi;
      begin(granted);
      if
      :: granted
      :: else -> break
      fi
    od;
    end_claim()
  od;
never_returns:
  skip
}

// Backlog::take_back and Backlog::cut, for one claim
inline take_back(w) {
  lock(backlog_mutex);
  if
  :: claims[w].open -> load(begun[w], seen); update_progress(w, seen)
  :: else
  fi;
  if
  :: claims[w].open && claims[w].unbegun > 0 ->
    store(limit[w], 0);
    heavy_fence(limit[w], begun[w]);
#ifndef BUG_NO_SECOND_LOOK
    load(begun[w], seen);
    update_progress(w, seen);
#endif
    atomic {
      do
      :: claims[w].unbegun > 0 ->
        claims[w].unbegun--;
        waiting[claims[w].first + claims[w].owned + claims[w].unbegun] = true
      :: else -> break
      od
    }
  :: else
  fi;
  seen = 0;
  drain(limit[w]);
  unlock(backlog_mutex)
}

// Queue::free_stalled_events
proctype supervisor() {
  byte ticks, seen, old;
  short more;
  do
  :: ticks < TICKS -> select(old : 0 .. 1); take_back(old); ticks++
  :: break
  od
}

init {
  byte seen, event;
  short more;
  atomic { choose_kernel(); run worker(0); run worker(1); run supervisor() };
  timeout;
  take_back(0);  // The tick that a stuck worker is sure to meet.
  timeout;
  for (event : 0 .. EVENTS - 1) { assert(calls[event] == 1) };
  assert(completed + stuck == EVENTS)
}
