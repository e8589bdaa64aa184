#include "puller.hpp"

#include <algorithm>
#include <format>
#include <utility>

#include "seda/scheduler/os/thread.hpp"

namespace seda::nats {
namespace {

using namespace std::chrono_literals;

constexpr Duration max_wait_at_end = 1s;

void receive_reply(const std::shared_ptr<PendingAcks>& pending, Message message) {
  jsMsgMetaData* facts = nullptr;
  if (natsMsg_GetReply(message.get()) != nullptr &&
      natsMsg_GetMetaData(&facts, message.get()) == NATS_OK) {
    const Owned<jsMsgMetaData, jsMsgMetaData_Destroy> owner{facts};
    pending->receive(std::move(message), {facts->Sequence.Stream, facts->Sequence.Consumer},
                     facts->NumDelivered);
  } else if (const Status status = status_of(message); status.code != 0) {
    pending->receive_status(number_of(message), status);
  }
}

}  // namespace

Puller::Puller(Link& link, const std::string& consumer, std::shared_ptr<PendingAcks> pending,
               std::function<std::size_t()> backlog, std::stop_token stop)
    : link_{link},
      consumer_{consumer},
      pull_subject_{std::format("$JS.API.CONSUMER.MSG.NEXT.{}.{}", link.edge().stream, consumer)},
      pending_{std::move(pending)},
      backlog_{std::move(backlog)},
      stop_{std::move(stop)},
      subscription_{link, reply_subjects_.all(), std::bind_front(receive_reply, pending_)},
      thread_{scheduler::start_thread("seda-nats-pull", [this] { run(); })} {}

Puller::~Puller() {
  ending_ = true;
  pending_->wake();
  thread_.join();
  send_notices();
  link_.flush(max_wait_at_end);
}

void Puller::stop_asking() {
  const std::scoped_lock lock{asking_mutex_};
  if (std::exchange(asking_, false) && link_.is_connected() &&
      subscription_.drain(max_wait_at_end)) {
    withdraw_open_pull();
  }
}

// Server 2.9 mishandles a message that is given back while the only open pull has no subscriber: it
// delays that message by `ack_wait`, and sends another twice. A request for the consumer's state
// makes it drop such pulls first.
void Puller::withdraw_open_pull() {
  try {
    JetStream{link_}.find_consumer(consumer_);
  } catch (const std::runtime_error&) {  // NOLINT(bugprone-empty-catch): nothing is lost.
  }
}

// Nothing signals a change in the backlog, so this polls: often while messages move, and seldom
// while they do not.
void Puller::run() {
  for (TimePoint last_sent = Clock::now(); !ending_;) {
    const bool notified = send_notices();
    if (send_pull() || notified) {
      link_.flush();
      last_sent = Clock::now();
    }
    pending_->await_work(std::clamp<Duration>((Clock::now() - last_sent) / 8, 2ms, 50ms));
  }
}

// A notice that is lost only makes the server deliver a message again.
bool Puller::send_notices() {
  const std::vector<PendingAcks::Notice> notices = pending_->take_notices(Clock::now());
  if (stop_.stop_requested()) {
    // Otherwise the messages that the stop gives back would come straight here again, and use up a
    // delivery.
    stop_asking();
  }
  for (const auto& [subject, text] : notices) {
    link_.publish(subject, text);
  }
  return !notices.empty();
}

bool Puller::send_pull() {
  const std::scoped_lock lock{asking_mutex_};
  if (!asking_ || !link_.is_connected()) {
    return false;
  }
  const std::optional<Pull> pull = pending_->next_pull(Clock::now(), backlog_());
  if (pull) {
    link_.publish(pull_subject_,
                  std::format(R"({{"batch":{},"max_bytes":{},"expires":{}}})", pull->messages,
                              pull->bytes, pull->life / 1ns),
                  reply_subjects_.of(pull->number));
  }
  return pull.has_value();
}

}  // namespace seda::nats
