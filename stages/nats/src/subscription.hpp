#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "link.hpp"

namespace seda::nats {

// Passes the messages of a subject to a function, on a thread of nats.c. That thread may still be
// in the function after the subscription is destroyed, so the function must own what it uses.
class Subscription {
 public:
  // Throws std::runtime_error.
  Subscription(const Link& link, const std::string& subject, std::function<void(Message)> handler);

  // Unsubscribes, and waits up to `max_wait` for the messages in flight to be handled. False if the
  // time ran out.
  bool drain(Duration max_wait);

 private:
  struct Shared;

  std::shared_ptr<Shared> shared_;
  Owned<natsSubscription, natsSubscription_Destroy> subscription_;
};

// Subjects that nobody else uses, one for the replies to each request. See number_of().
class ReplySubjects {
 public:
  ReplySubjects();

  [[nodiscard]] std::string all() const { return prefix_ + '*'; }
  [[nodiscard]] std::string of(std::uint64_t request) const {
    return prefix_ + std::to_string(request);
  }

 private:
  std::string prefix_;
};

// Keeps the messages of a subject until one thread takes them.
class Inbox {
 public:
  Inbox(const Link& link, const std::string& subject);

  // Waits until there are `count`, but not beyond the deadline, and takes all that there are.
  std::vector<Message> take(std::size_t count, TimePoint deadline);

 private:
  struct Messages;

  std::shared_ptr<Messages> messages_;
  Subscription subscription_;
};

}  // namespace seda::nats
