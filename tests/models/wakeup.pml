// scheduler::Wakeup on a futex: no notification is lost to a sleep or to a deadline, and a wait
// returns false only at its deadline. Two threads notify, and the kernel may wake for no reason.
//
// BUG_LOOKS_THEN_STORES     notify() loads and stores, instead of exchanging.
// BUG_DEADLINE_WIPES_STATE  A wait that has timed out stores `quiet` without looking.
// BUG_TRUSTS_THE_KERNEL     A wait ends at any return from the futex.

#define NOTIFIERS 2

mtype = { quiet, notified, sleeping };
mtype state = quiet;
bool in_kernel;
byte news;  // Counts the changes that the waiter must see.

active [NOTIFIERS] proctype notifier() {
  mtype before;
  news++;
#ifdef BUG_LOOKS_THEN_STORES
  before = state;
  state = notified;
#else
  atomic { before = state; state = notified };
#endif
  if
  :: before == sleeping -> in_kernel = false  // FUTEX_WAKE
  :: else
  fi
}

// A stray wake-up may never come, so it cannot make up for a lost notification.
active proctype stray_wake_up() {
  if
  :: in_kernel = false
  :: skip
  fi
}

inline futex_wait() {
  in_kernel = (state == sleeping);
  if
  :: !in_kernel
  :: atomic { has_deadline && in_kernel -> in_kernel = false; timed_out = true }
  fi
}

inline wait_until() {
  atomic { must_sleep = (state == quiet); state = (must_sleep -> sleeping : state) };
  do
  :: !must_sleep -> break
  :: else ->
    futex_wait();
#ifdef BUG_TRUSTS_THE_KERNEL
    must_sleep = false
#else
    must_sleep = !timed_out && state == sleeping
#endif
  od;
  atomic { woken = (state == notified); state = quiet };
#ifdef BUG_DEADLINE_WIPES_STATE
  woken = woken && !timed_out
#endif
}

active proctype waiter() {
  bool has_deadline, timed_out, must_sleep, woken;
  do
  :: if
    :: has_deadline = true
    :: has_deadline = false
    fi;
    timed_out = false;
    wait_until();
    assert(woken || timed_out);
    if
    :: woken && news == NOTIFIERS -> break
    :: else
    fi
  od
}
