// Retirement: a thread whose idle time ends at any moment leaves no event unattended, is never
// notified once it has gone, and does not take the pool below its minimum of one worker.
// The pool has just grown to two threads, and the second one's factory may hang or fail.
//
// BUG_LEAVES_WHEN_CALLED       A thread retires although a notification is on its way.
// BUG_STAYS_ON_THE_LIST        It retires without withdrawing from the sleepers.
// BUG_COUNTS_OUTSIDE_THE_LOCK  It compares the threads with the minimum before it takes the lock.
// BUG_COUNTS_ON_A_NEWCOMER     It counts a thread that is still in its factory.

#define WORKERS 2
#define EVENTS 2
#define MIN 1

#include "parts/lock.pml"
#include "parts/parking.pml"

bool pool_mutex;
byte threads = WORKERS, starting = 1;

#ifdef BUG_COUNTS_ON_A_NEWCOMER
#define has_surplus (threads > MIN)
#else
#define has_surplus (threads - starting > MIN)
#endif

// Parking::withdraw
inline withdraw(me, withdrawn) {
  atomic {
    withdrawn = (sleeping > 0 && sleepers[0] == me) || (sleeping > 1 && sleepers[1] == me);
#ifndef BUG_STAYS_ON_THE_LIST
    if
    :: withdrawn -> sleepers[0] = (sleeping > 1 -> 1 - me : 0); sleepers[1] = 0; sleeping--
    :: else
    fi
#endif
  };
#ifdef BUG_LEAVES_WHEN_CALLED
  withdrawn = true
#endif
}

// Pool::leave and Pool::set_size
inline leave() {
  threads--;
  limit = (threads > MIN -> threads : MIN);
  call_workers()
}

// Pool::retire
inline retire(me, retired) {
#ifdef BUG_COUNTS_OUTSIDE_THE_LOCK
  retired = has_surplus;
  lock(pool_mutex);
#else
  lock(pool_mutex);
  retired = has_surplus;
#endif
  if
  :: retired -> withdraw(me, retired)
  :: else
  fi;
  if
  :: retired -> leave()
  :: else
  fi;
  unlock(pool_mutex)
}

// WorkerNode::serve, with Pool::Thread::sleep
inline serve(me) {
  bool retired;
  do
  :: do
    :: awake > limit -> break
    :: else ->
      if
      :: claim()
      :: taken == entered -> break
      fi
    od;
    enlist(me);  // Queue::park
    call_workers();
    do
    :: skip ->  // The idle timeout does not expire.
end_asleep:
      resume(me);
      break
    :: skip ->
      retire(me, retired);
      if
      :: retired -> gone[me] = true; goto ended
      :: else
      fi
    od
  od;
ended:
  skip
}

proctype veteran() {
  PARKING_LOCALS;
  serve(0)
}

proctype newcomer() {
  PARKING_LOCALS;
  if  // PerWorkerHandlers::make_handler
  :: awake++ -> starting--; serve(1)  // Pool::Thread::enter
  :: lock(pool_mutex) -> leave(); starting--; unlock(pool_mutex)  // Pool::Thread::withdraw
  :: skip  // The factory never returns.
  fi
}

// Intake::publish
proctype sender() {
  PARKING_LOCALS;
  do
  :: entered < EVENTS -> entered++; call_workers()
  :: else -> break
  od
}

init {
  atomic { awake = 1; limit = WORKERS; run veteran(); run newcomer(); run sender() };
  timeout;
  assert(taken == EVENTS);
  assert(threads - starting >= MIN && sleeping == threads - starting);
  assert(awake == 0 && waking == 0)
}
