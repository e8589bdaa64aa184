#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <string>
#include <thread>

#include "pending_acks.hpp"
#include "subscription.hpp"

namespace seda::nats {

// Asks the server for messages, gives them to PendingAcks, and tells the server how they fare. It
// has a thread of its own, so that messages are kept alive while their source waits for a later
// stage.
class Puller {
 public:
  // `backlog` is called on that thread.
  Puller(Link& link, const std::string& consumer, std::shared_ptr<PendingAcks> pending,
         std::function<std::size_t()> backlog);
  Puller(const Puller&) = delete;
  Puller& operator=(const Puller&) = delete;

  // Sends the last notices.
  ~Puller();

  // Returns once what was asked for has come, or will not.
  void stop_asking();

 private:
  void run();

  // Each is false if there was nothing to send.
  bool send_notices();
  bool send_pull();

  Link& link_;
  const std::string pull_subject_;
  const ReplySubjects reply_subjects_;
  const std::shared_ptr<PendingAcks> pending_;
  const std::function<std::size_t()> backlog_;
  Subscription subscription_;
  std::atomic<bool> asking_{true};
  std::atomic<bool> ending_{false};
  std::thread thread_;
};

}  // namespace seda::nats
