// Parking and waking: every event is handled without a later event to wake the workers, and the
// end of the input ends every worker. Both hold under any limit on workers, while a throttle is
// being lifted, and where one handler waits for the other, so that each event needs its own worker.
//
// BUG_NO_SECOND_LOOK           A worker enlists and sleeps without looking at the queue again.
// BUG_LOOKS_BEFORE_ENLISTING   It looks first and enlists second.
// BUG_COUNT_IS_NOT_FENCED      A sender's look at the workers can overtake its store of the count.
// BUG_SILENT_RISE              Nobody is woken when the limit rises.
// BUG_SLEEPS_AFTER_DISMISSAL   A worker can still go to sleep once the pool is dismissed.

#define WORKERS 2

#include "parts/parking.pml"

byte handled;
bool shut, needs_company;

// Queue::park
inline park(me) {
#if defined(BUG_NO_SECOND_LOOK)
  enlist(me)
#elif defined(BUG_LOOKS_BEFORE_ENLISTING)
  call_workers();
  enlist(me)
#else
  enlist(me);
  call_workers()
#endif
}

// Parking::dismiss
inline dismiss() {
  dismissed = true;
  atomic {
    do
    :: sleeping > 0 -> pop(); notify_sleeper()
    :: else -> break
    od
  }
}

// WorkerNode::serve
proctype worker(byte me) {
  PARKING_LOCALS;
  do
  :: do
    :: awake > limit -> break  // WorkerNode::may_claim
    :: else ->
      if
      :: claim() -> atomic { !needs_company || taken == 2 -> handled++ }
      :: taken == entered -> break
      fi
    od;
    if  // Queue::finish, and then WorkerNode::end_stage
    :: atomic { ending && !shut && handled == entered -> shut = true } -> ending = false; dismiss()
    :: else
    fi;
    park(me);  // Pool::Thread::rest
    resume(me);
    if
    :: dismissed -> break
    :: else
    fi
  od
}

proctype sender(byte events; bool patient) {
  PARKING_LOCALS;
  do  // Intake::publish
  :: entered < events ->
#ifdef BUG_COUNT_IS_NOT_FENCED
    runs = entered + 1 - taken;
    wake();
    entered++
#else
    entered++;
    call_workers()
#endif
  :: else -> break
  od;
  !patient || handled == events;  // Else the end of the input would make up for a lost wake-up.
  ending = true;  // Queue::close_edge
  call_workers()
}

// Queue::set_worker_limit
proctype supervisor() {
  PARKING_LOCALS;
  limit = 1;
#ifndef BUG_SILENT_RISE
  call_workers()
#endif
}

init {
  atomic {
    awake = WORKERS;
    run worker(0);
    run worker(1);
    if
    :: limit = 1; run sender(2, true)
    :: limit = 1; run sender(2, false)
    :: limit = 2; run sender(2, false)
    :: limit = 2; run sender(2, true); needs_company = true
    :: limit = 0; run sender(1, true); run supervisor()
    fi
  }
}
