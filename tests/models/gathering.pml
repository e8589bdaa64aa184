// Collecting from a sender that stalls for good after its last event. Each event is handled, or
// counted as abandoned if the intake is shut meanwhile, and none is read before it is written.
// The supervisor helps only if a handler never returns, so otherwise no event waits for a tick.
// To keep the search small, a stop and a stalled handler are tried with one worker, and everything
// else with two.
//
// BUG_ORDINARY_FENCE           The collector's fence orders only its own thread.
// BUG_NO_LIGHT_FENCE           The compiler moves the sender's load before its store.
// BUG_RELAXED_COUNT            The count can overtake the event.
// BUG_ENDS_BEFORE_ENLISTING    A worker ends the gathering while it still counts as awake.
// BUG_COUNTS_BEFORE_ENLISTING  Two workers can each leave the gathering to the other.
// BUG_SHUTS_WITHOUT_FENCE      Intake::shut lowers the limit and reads the count at once.

#define WORKERS 2

#include "parts/lock.pml"
#include "parts/memory.pml"
#include "parts/parking.pml"

Word written;  // How many events the chunk holds.
Word filled, outbox_limit;

bool intake_mutex, gathering, shut;
byte sealed, abandoned;

byte events;
bool alone, stalled;

// Intake::seal, and then Intake::admit or Intake::turn_away. The queue always has room.
inline admit(count) {
  atomic { assert(sealed <= count && count <= written.memory) };
  atomic {
    if
    :: shut -> abandoned = abandoned + count - sealed
    :: else -> entered = entered + count - sealed
    fi;
    sealed = count
  }
}

inline collect() { load(filled, seen); admit(seen); seen = 0 }

// Intake::collect_gathered, and Intake::collect_all where every outbox is prompt
inline collect_gathered() {
  lock(intake_mutex);
  if
  :: gathering -> collect()
  :: else
  fi;
  unlock(intake_mutex)
}

inline unlock_intake() { drain(outbox_limit); unlock(intake_mutex) }

// Intake::end_gathering
inline end_gathering() {
  lock(intake_mutex);
  if
  :: gathering ->
    store(outbox_limit, 0);
    heavy_fence(outbox_limit, filled);
    collect();
    gathering = false
  :: else
  fi;
  unlock_intake()
}

// Intake::publish and Intake::set_gather_limit
inline publish() {
  lock(intake_mutex);
  drain(written);
  admit(count);
  gathering = awake > 0 && fences_available && !shut;
  allowed = count + (gathering -> events : 0);
  store(outbox_limit, allowed);
  drain(filled);
  unlock_intake();
  call_workers()
}

// Writer::put
proctype sender() {
  PARKING_LOCALS;
  byte count, seen, allowed;
  do
  :: count < events ->
    count++;
    store(written, count);
#ifndef BUG_RELAXED_COUNT
    drain(written);
#endif
    store_then_load(filled, count, outbox_limit, seen);  // Writer::commit
    if
    :: count >= seen -> publish()
    :: else
    fi
  :: else -> break
  od
}

// Queue::park and Queue::hand_over
inline park() {
#if defined(BUG_ENDS_BEFORE_ENLISTING)
  end_gathering();
  enlist(me);
#else
#ifdef BUG_COUNTS_BEFORE_ENLISTING
  last = (awake == 1);
  enlist(me);
#else
  enlist(me);
  last = (awake == 0);
#endif
  if
  :: last -> end_gathering()
  :: else -> collect_gathered()
  fi;
#endif
  call_workers()
}

// WorkerNode::serve
proctype worker(byte me) {
  PARKING_LOCALS;
  byte seen;
  bool last;
  do
  :: claim() ->
    if
    :: skip
    :: alone -> stalled = true; break
    fi
  :: alone && taken == entered -> collect_gathered()  // Queue::linger_for_work
  :: taken == entered ->
    park();
end_asleep:
    resume(me)
  od
}

// Intake::shut, which may come at any time, or never
proctype stop() {
  byte seen;
  if
  :: skip
  :: lock(intake_mutex) ->
    shut = true;
    store(outbox_limit, 0);
#ifndef BUG_SHUTS_WITHOUT_FENCE
    heavy_fence(outbox_limit, filled);
#endif
    collect();
    unlock_intake()
  fi
}

init {
  byte seen;
  atomic {
    choose_kernel();
    if
    :: alone = true; events = 3; awake = 1; run stop()
    :: events = 2; awake = 2; run worker(1)
    fi;
    run worker(0);
    run sender()
  };
  timeout;
  if
  :: stalled && !shut -> drain(filled); collect_gathered()  // Queue::free_stalled_events
  :: else -> assert(stalled || taken == entered)
  fi;
  assert(entered + abandoned == events)
}
