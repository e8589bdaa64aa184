#include "puller.hpp"

#include <format>

#include "seda/scheduler/thread.hpp"

namespace seda::nats {
namespace {

using namespace std::chrono_literals;

constexpr std::int64_t parting_ms = 1000;

using Share = std::shared_ptr<Custody>;

// On the library's thread. What has no sequence is a status, as of a request that has expired.
void on_message(natsConnection* /*connection*/, natsSubscription* /*subscription*/,
                natsMsg* arrived, void* share) {
  Message message{arrived};
  jsMsgMetaData* facts = nullptr;
  if (natsMsg_GetReply(arrived) != nullptr && natsMsg_GetMetaData(&facts, arrived) == NATS_OK) {
    const Owned<jsMsgMetaData, jsMsgMetaData_Destroy> owner{facts};
    (*static_cast<Share*>(share))
        ->receive(std::move(message), facts->Sequence.Stream, facts->NumDelivered);
  }
}

}  // namespace

Puller::Puller(Link& link, const std::string& consumer, std::shared_ptr<Custody> custody,
               std::function<std::size_t()> backlog)
    : link_{link},
      request_subject_{
          std::format("$JS.API.CONSUMER.MSG.NEXT.{}.{}", link.edge().stream, consumer)},
      custody_{std::move(custody)},
      backlog_{std::move(backlog)} {
  // The library's thread may outlast this object, so it has a share of its own.
  auto share = std::make_unique<Share>(custody_);
  natsSubscription* subscription = nullptr;
  link.check(natsConnection_Subscribe(&subscription, link.connection(), inbox_.c_str(), on_message,
                                      share.get()),
             "subscribe");
  subscription_.reset(subscription);
  natsSubscription_SetOnCompleteCB(
      subscription,
      [](void* ended) { const std::unique_ptr<Share> owner{static_cast<Share*>(ended)}; },
      share.release());
  natsSubscription_SetPendingLimits(subscription, -1, -1);  // The appetite is the limit.
  thread_ = scheduler::start_thread("seda-nats-pull", [this] { run(); });
}

Puller::~Puller() {
  ending_ = true;
  custody_->nudge();
  thread_.join();
  send_notices();
  if (natsConnection_Status(link_.connection()) == NATS_CONN_STATUS_CONNECTED) {
    natsConnection_FlushTimeout(link_.connection(), parting_ms);
  }
}

void Puller::stop_asking() {
  asking_ = false;
  if (natsConnection_Status(link_.connection()) == NATS_CONN_STATUS_CONNECTED &&
      natsSubscription_DrainTimeout(subscription_.get(), parting_ms) == NATS_OK) {
    natsSubscription_WaitForDrainCompletion(subscription_.get(), parting_ms);
  }
}

// What cannot be sent is lost, which only makes the server deliver a message again.
void Puller::run() {
  while (!ending_) {
    send_notices();
    const bool up = natsConnection_Status(link_.connection()) == NATS_CONN_STATUS_CONNECTED;
    if (const std::int64_t count =
            asking_ && up ? custody_->appetite(Clock::now(), backlog_()) : 0) {
      const std::string request =
          std::format(R"({{"batch":{},"expires":{}}})", count, Appetite::request_life / 1ns);
      natsConnection_PublishRequestString(link_.connection(), request_subject_.c_str(),
                                          inbox_.c_str(), request.c_str());
    }
    custody_->await_news(after(custody_->held() > 0 ? 2ms : 50ms));
  }
}

void Puller::send_notices() {
  for (const auto& [subject, text] : custody_->take_notices(Clock::now())) {
    natsConnection_PublishString(link_.connection(), subject.c_str(), text.c_str());
  }
}

}  // namespace seda::nats
