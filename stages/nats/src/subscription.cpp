#include "subscription.hpp"

#include <mutex>
#include <utility>

#include "seda/scheduler/os/condition.hpp"
#include "seda/scheduler/os/wakeup.hpp"

namespace seda::nats {

struct Subscription::Shared {
  std::function<void(Message)> handler;
  scheduler::Wakeup ended;
};

Subscription::Subscription(const Link& link, const std::string& subject,
                           std::function<void(Message)> handler)
    : shared_{std::make_shared<Shared>(std::move(handler))} {
  using Share = std::shared_ptr<Shared>;
  const auto on_message = [](natsConnection*, natsSubscription*, natsMsg* message, void* share) {
    (*static_cast<Share*>(share))->handler(Message{message});
  };
  const auto on_end = [](void* share) {
    const std::unique_ptr<Share> owner{static_cast<Share*>(share)};
    (*owner)->ended.notify();
  };
  auto share = std::make_unique<Share>(shared_);
  natsSubscription* made = nullptr;
  call_with_signals_blocked([&] {
    link.check(natsConnection_Subscribe(&made, link.connection(), subject.c_str(), on_message,
                                        share.get()),
               "subscribe");
  });
  subscription_.reset(made);
  natsSubscription_SetOnCompleteCB(made, on_end, share.release());
  // No limit: the senders of requests bound the replies.
  natsSubscription_SetPendingLimits(made, -1, -1);
}

bool Subscription::drain(Duration max_wait) {
  const auto milliseconds = max_wait / std::chrono::milliseconds{1};
  return natsSubscription_DrainTimeout(subscription_.get(), milliseconds) == NATS_OK &&
         shared_->ended.wait_until(after(max_wait));
}

ReplySubjects::ReplySubjects() {
  natsInbox* made = nullptr;
  if (natsInbox_Create(&made) != NATS_OK) {
    throw std::bad_alloc{};
  }
  const Owned<natsInbox, natsInbox_Destroy> owner{made};
  prefix_ = std::string{made} + '.';
}

struct Inbox::Messages {
  void add(Message message) {
    const std::scoped_lock lock{mutex};
    list.push_back(std::move(message));
    if (list.size() == awaited) {
      enough.notify_one();
    }
  }

  std::mutex mutex;
  scheduler::Condition enough;
  std::vector<Message> list;
  std::size_t awaited = 0;
};

Inbox::Inbox(const Link& link, const std::string& subject)
    : messages_{std::make_shared<Messages>()},
      subscription_{link, subject, std::bind_front(&Messages::add, messages_)} {}

std::vector<Message> Inbox::take(std::size_t count, TimePoint deadline) {
  std::unique_lock lock{messages_->mutex};
  messages_->awaited = count;
  messages_->enough.wait_until(lock, deadline, [&] { return messages_->list.size() >= count; });
  return std::exchange(messages_->list, {});
}

}  // namespace seda::nats
