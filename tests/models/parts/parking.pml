// Parking and Dispatch. Their atomics are sequentially consistent, so they need no buffers.
// What Parking does under its lock is one step here, and a run is one event.
// A Wakeup is a flag here. wakeup.pml shows that the real one behaves like a flag.

// The local variables that a thread needs in order to use this file.
#define PARKING_LOCALS byte runs, left, running, sleeper

byte entered, taken;  // Backlog::unclaimed is their difference.
bool ending;

byte awake, waking, limit = 1;
bool dismissed;
byte sleepers[WORKERS], sleeping;
bool notified[WORKERS], gone[WORKERS];

// Parking::wants_another
#define wants_another(running) (running < limit && (running == 0 || waking < runs))

inline notify_sleeper() { atomic { assert(!gone[sleeper]); notified[sleeper] = true; sleeper = 0 } }

// Parking::pop
inline pop() {
  sleeping--;
  sleeper = sleepers[sleeping];
  sleepers[sleeping] = 0;
  awake++;
  waking++
}

// Parking::wake
inline wake() {
  left = (runs > 1 -> runs : 1);
  do
  :: atomic { left > 0 -> running = awake };
    atomic {
      if
      :: wants_another(running) -> running = 0
      :: else -> break
      fi
    };
    atomic {
      if
      :: sleeping > 0 && wants_another(awake) -> pop(); left--
      :: else -> break
      fi
    };
    notify_sleeper()
  :: else -> break
  od;
  atomic { runs = 0; left = 0; running = 0 }
}

// Dispatch::call_workers
inline call_workers() {
  runs = entered;
  runs = (runs > taken -> runs - taken : 0);
  if
  :: runs > 0 || (ending && entered == taken) -> wake()
  :: else
  fi
}

// Parking::enlist
inline enlist(me) {
  atomic {
    sleepers[sleeping] = me;
    sleeping++;
    awake--;
#ifndef BUG_SLEEPS_AFTER_DISMISSAL
    if
    :: dismissed -> pop(); notify_sleeper()
    :: else
    fi
#endif
  }
}

// Wakeup::wait and Parking::resume
inline resume(me) { atomic { notified[me] -> notified[me] = false; waking-- } }

// Backlog::claim, which is under a lock. It blocks if there is nothing to claim.
inline claim() { atomic { taken < entered -> taken++ } }
