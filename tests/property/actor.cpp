#include "actor.hpp"

#include <pthread.h>

#include <csignal>
#include <seda/scheduler/time/sleep.hpp>
#include <thread>

#include "expect.hpp"

namespace property {
namespace {

struct Identity {
  Identity() {
    ::pthread_getname_np(::pthread_self(), name.data(), name.size());
    sigset_t blocked;
    ::pthread_sigmask(SIG_BLOCK, nullptr, &blocked);
    for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGALRM, SIGCHLD, SIGUSR1}) {
      blocks_signals = blocks_signals && ::sigismember(&blocked, signal) == 1;
    }
  }

  std::array<char, 16> name{};
  bool blocks_signals = true;
};

[[noreturn]] void throw_something(const Entry& event) {
  if (event.seed % 8 == 0) {
    throw seda::PermanentError{"as planned"};
  }
  throw std::runtime_error{"as planned"};
}

}  // namespace

// Notes the end of a call, however that comes.
class Actor::Attempt {
 public:
  Attempt(Actor& actor, Entry* event)
      : call{actor.ledger_.begin_call(actor.node_, event)}, ledger_{actor.ledger_} {
    actor.expect_own_thread();
  }
  Attempt(const Attempt&) = delete;
  Attempt& operator=(const Attempt&) = delete;
  ~Attempt() { call.ended = ledger_.tick(); }

  Call& call;

 private:
  Ledger& ledger_;
};

void Actor::expect_own_thread() const {
  thread_local const Identity self;
  expect(node_.name == self.name.data(), node_.name, "its code runs on the thread '{}'",
         self.name.data());
  expect(self.blocks_signals, node_.name, "its thread takes signals");
}

Dice Actor::dice_for(std::uint64_t purpose) const {
  return {(ledger_.plan().seed * most_nodes) + node_.index, purpose};
}

void Actor::produce(seda::SourceEmit<Event>& emit, const std::stop_token& stop) {
  expect_own_thread();
  Dice dice = dice_for(0);
  if (node_.receipts == Receipts::resumable) {
    emit.resumable();
  }
  for (std::size_t i = 0; i < node_.traffic && !stop.stop_requested(); ++i) {
    Event event = ledger_.make({node_.index}, dice.roll());
    Entry& entry = *event.entry;
    if (dice.one_in(node_.odds.error)) {
      emit.fail(std::move(event), "as planned", receipt_for(entry));
    } else if (node_.receipts == Receipts::none) {
      emit_and_note(emit, std::move(event));
    } else {
      emit(std::move(event), receipt_for(entry));
      ledger_.note_sent(entry);
    }
    dawdle(dice, stop);
  }
}

seda::Receipt Actor::receipt_for(Entry& entry) const {
  entry.has_receipt = node_.receipts != Receipts::none;
  if (!entry.has_receipt) {
    return {};
  }
  return seda::Receipt{[&entry](seda::Fate fate, std::string_view) { entry.fate = fate; }};
}

void Actor::send(const seda::Input<Event>& input, std::size_t sender) {
  Dice dice = dice_for(sender);
  const auto patience = dice.pick<seda::Duration>({0s, 100us, 1h, seda::Duration::max()});
  for (std::size_t i = sender; i < node_.traffic; i += node_.senders) {
    Event event = ledger_.make({node_.index}, dice.roll());
    Entry& entry = *event.entry;
    if (input.send_for(std::move(event), patience) == seda::SendStatus::accepted) {
      ledger_.note_sent(entry);
    } else {
      // NOLINTNEXTLINE(bugprone-use-after-move): that is the promise.
      expect(event.entry != nullptr, node_.name, "a refused event was not handed back");
    }
    if (dice.one_in(50)) {
      std::this_thread::sleep_for(dice.up_to(1ms));
    }
  }
}

std::optional<Event> Actor::answer(const Event& event, const std::stop_token& stop) {
  const Attempt attempt{*this, event.entry.get()};
  if (!work_on(attempt.call, nullptr, stop)) {
    throw_something(*event.entry);
  }
  attempt.call.succeeded = true;
  if (event.entry->seed % 10 == node_.index) {
    return std::nullopt;
  }
  Event result = ledger_.derive({node_.index}, *event.entry, 0);
  ledger_.note_sent(*result.entry);
  return result;
}

void Actor::handle(const Event& event, seda::Emit<Event>& emit, const std::stop_token& stop) {
  const Attempt attempt{*this, event.entry.get()};
  if (!work_on(attempt.call, &emit, stop)) {
    throw_something(*event.entry);
  }
  attempt.call.succeeded = true;
}

// An event fails alone, or with those after it, or with the whole batch.
void Actor::handle(seda::Batch<Event>& batch, seda::Emit<Event>& emit,
                   const std::stop_token& stop) {
  std::deque<Attempt> attempts;
  for (const Event& event : batch) {
    attempts.emplace_back(*this, event.entry.get());
  }
  for (std::size_t i = 0; i < batch.size(); ++i) {
    Call& call = attempts[i].call;
    const std::uint64_t manner = call.event->seed % 3;
    if (work_on(call, &emit, stop)) {
      call.succeeded = true;
    } else if (manner == 0) {
      batch.fail(i, "as planned");
    } else {
      const std::size_t committed = manner == 1 ? i : 0;
      batch.commit(committed);
      for (std::size_t undone = committed; undone < i; ++undone) {
        attempts[undone].call.succeeded = false;
      }
      throw_something(*call.event);
    }
  }
}

// Only the first few emit, or a pool whose workers keep retiring would be a source with no end.
void Actor::flush(seda::Emit<Event>& emit) {
  const Attempt attempt{*this, nullptr};
  if (const std::size_t earlier = flushes_.fetch_add(1, std::memory_order_relaxed); earlier < 5) {
    emit_and_note(emit, ledger_.make({node_.index}, dice_for(earlier).roll()));
  }
}

// False if the attempt is to fail. A retry fails half the time, so that some run out.
bool Actor::work_on(const Call& call, seda::Emit<Event>* emit, const std::stop_token& stop) {
  const Entry& event = *call.event;
  if (node_.has_one_worker() || node_.mode == Mode::keyed) {
    ++unguarded_[node_.has_one_worker() ? 0 : event.key];
  }
  Dice dice = dice_for(event.seed + call.attempt);
  const bool fails = dice.one_in(call.attempt == 1 ? node_.odds.error : 2);
  const auto emits = fails ? dice.pick<std::size_t>({0, 0, 0, 1})
                           : dice.pick<std::size_t>({0, 1, 1, 1, 1, most_emits});
  const std::size_t early = dice.below(emits + 1);
  const auto emit_range = [&](std::size_t first, std::size_t last) {
    for (std::size_t i = first; emit != nullptr && i < last; ++i) {
      emit_and_note(*emit, ledger_.derive({node_.index}, event, i));
    }
  };
  emit_range(0, early);
  dawdle(dice, stop);
  emit_range(early, emits);
  return !fails;
}

void Actor::emit_and_note(seda::Emit<Event>& emit, Event event) {
  Entry& entry = *event.entry;
  emit(std::move(event));
  ledger_.note_sent(entry);
}

void Actor::dawdle(Dice& dice, const std::stop_token& stop) {
  if (dice.one_in(node_.odds.stall)) {
    std::this_thread::sleep_for(dice.up_to(dice.pick({300us, 20'000us})));
  }
  if (dice.one_in(node_.odds.hang_until_token)) {
    seda::scheduler::sleep_until(seda::never, stop);
  }
  if (dice.one_in(node_.odds.hang_until_latch)) {
    seda::scheduler::sleep_until(seda::never, latch_);
  }
  if (events_.fetch_add(1, std::memory_order_relaxed) + 1 == node_.standstill) {
    const seda::TimePoint limit = seda::after(20s);
    while (holds_hostages()) {
      expect(seda::Clock::now() < limit, node_.name, "a stalled thread holds events hostage");
      std::this_thread::sleep_for(1ms);
    }
  }
}

// Promise 4: what this node has emitted reaches its readers, and a colleague takes what it has
// claimed. An open breaker may be waiting for this very event.
bool Actor::holds_hostages() const {
  const bool has_colleague = node_.all_bounds.min > 1 && node_.mode != Mode::keyed &&
                             node_.begins_every_event() && !node_.options.breaker;
  return std::ranges::any_of(ledger_.plan().nodes, [&](const Node& other) {
    if (other.reads({node_.index})) {
      return other.begins_every_event() && !ledger_.has_caught_up(other, node_);
    }
    return has_colleague && node_.reads({other.index}) && other.emits_freely() &&
           !ledger_.has_caught_up(node_, other);
  });
}

}  // namespace property
