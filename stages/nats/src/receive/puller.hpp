#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <mutex>
#include <stop_token>
#include <string>
#include <thread>

#include "pending_acks.hpp"
#include "subscription.hpp"

namespace seda::nats {

// Asks the server for messages, gives them to PendingAcks, and sends the acknowledgements. It has a
// thread of its own, so that messages are still reported as in progress while the source is blocked
// by a later stage.
class Puller {
 public:
  // `backlog` is called on the puller's thread. No more is pulled once `stop` fires.
  Puller(Link& link, const std::string& consumer, std::shared_ptr<PendingAcks> pending,
         std::function<std::size_t()> backlog, std::stop_token stop);
  Puller(const Puller&) = delete;
  Puller& operator=(const Puller&) = delete;

  // Sends the last notices.
  ~Puller();

  // Returns once what was asked for has come, or will not. Thread-safe.
  void stop_asking();

 private:
  void run();
  void withdraw_open_pull();

  // Each is false if there was nothing to send.
  bool send_notices();
  bool send_pull();

  Link& link_;
  const std::string consumer_;
  const std::string pull_subject_;
  const ReplySubjects reply_subjects_;
  const std::shared_ptr<PendingAcks> pending_;
  const std::function<std::size_t()> backlog_;
  const std::stop_token stop_;
  Subscription subscription_;
  std::mutex asking_mutex_;  // Held while a pull is sent, and for the whole of stop_asking().
  bool asking_ = true;
  std::atomic<bool> ending_{false};
  std::thread thread_;
};

}  // namespace seda::nats
