#include "seda/nats/in.hpp"

#include <format>

#include "names.hpp"
#include "puller.hpp"
#include "seda/builtin/encoding.hpp"
#include "seda/builtin/message.hpp"

namespace seda::nats {
namespace {

using namespace std::chrono_literals;

using ConsumerInfo = Owned<jsConsumerInfo, jsConsumerInfo_Destroy>;

constexpr std::int64_t most_unacknowledged = 1'000'000;  // By all the copies together.
constexpr Duration look_period = 50ms;

// For a message that is no record.
Record wrap(std::string_view payload, Origin origin) {
  return builtin::is_utf8(payload) ? builtin::text_message(payload, origin)
                                   : builtin::binary_message(payload, origin);
}

}  // namespace

class In::Consumer {
 public:
  explicit Consumer(const Options& options) : options_{options}, link_{options.edge} {
    ensure_consumer();
  }

  void run(SourceEmit<Record>& emit, const std::stop_token& stop) {
    custody_ =
        std::make_shared<Custody>(options_.ack_wait, options_.until_empty ? 1s : options_.ack_wait);
    Puller puller{link_, options_.consumer, custody_, [&emit] { return emit.backlog(); }};
    while (!stop.stop_requested()) {
      if (const auto news = link_.news()) {
        emit.log(*news);
      }
      if (!pass_on(after(look_period), emit) && is_done(emit)) {
        break;
      }
    }
    puller.stop_asking();
    pass_on(Clock::now(), emit);
    emit.close();
    custody_->await_receipts();
  }

 private:
  // One that exists stays as it is, and its limits apply.
  void ensure_consumer() {
    const Edge& edge = link_.edge();
    jsConsumerInfo* info = nullptr;
    const natsStatus status = look_up(info);
    if (status == NATS_NOT_FOUND) {
      jsConsumerConfig config{};
      jsConsumerConfig_Init(&config);
      config.Durable = options_.consumer.c_str();
      config.DeliverPolicy = js_DeliverAll;
      config.ReplayPolicy = js_ReplayInstant;
      config.AckPolicy = js_AckExplicit;
      config.AckWait = options_.ack_wait / 1ns;
      config.FilterSubject = edge.subject.empty() ? nullptr : edge.subject.c_str();
      config.MaxAckPending = most_unacknowledged;
      config.MaxWaiting = 16'384;
      link_.check_made(
          js_AddConsumer(&info, link_.jetstream(), edge.stream.c_str(), &config, nullptr, nullptr),
          action(), [&] { return look_up(info); });
    } else {
      link_.check(status, action());
    }
    const ConsumerInfo owner{info};
    adopt(*owner->Config);
  }

  void adopt(const jsConsumerConfig& config) {
    const std::string_view filter = config.FilterSubject != nullptr ? config.FilterSubject : "";
    const std::string& subject = link_.edge().subject;
    if (config.DeliverSubject != nullptr || config.AckPolicy != js_AckExplicit) {
      throw std::runtime_error{std::format(
          "the consumer '{}' must be one that is pulled, with explicit acknowledgements",
          options_.consumer)};
    }
    if (!subject.empty() && subject != (filter.empty() ? link_.only_subject() : filter)) {
      throw std::runtime_error{
          std::format("the consumer '{}' is not for the subject '{}'; name another",
                      options_.consumer, subject)};
    }
    options_.ack_wait = std::max<Duration>(std::chrono::nanoseconds{config.AckWait}, 1ms);
    if (config.MaxDeliver > 1 && config.MaxDeliver <= options_.max_deliveries) {
      options_.max_deliveries = static_cast<unsigned>(config.MaxDeliver - 1);
    }
  }

  [[nodiscard]] std::string action() const {
    return std::format("open the consumer '{}' of the stream '{}'", options_.consumer,
                       link_.edge().stream);
  }

  natsStatus look_up(jsConsumerInfo*& info) const {
    return js_GetConsumerInfo(&info, link_.jetstream(), link_.edge().stream.c_str(),
                              options_.consumer.c_str(), nullptr, nullptr);
  }

  // False if none has come by the deadline.
  bool pass_on(TimePoint deadline, SourceEmit<Record>& emit) {
    std::deque<Custody::Delivery> arrived = custody_->take(deadline);
    const bool any = !arrived.empty();
    for (; !arrived.empty(); arrived.pop_front()) {
      if (arrived.front().deliveries == 1 || !custody_->put_off_if_given_up(arrived.front())) {
        pass_on(arrived.front(), emit);
      }
    }
    return any;
  }

  void pass_on(const Custody::Delivery& delivery, SourceEmit<Record>& emit) {
    const std::string_view payload = payload_of(delivery.message);
    const Origin origin{origin_, delivery.sequence};
    Record record;
    try {
      record = Record::from_json(payload, origin);
    } catch (const std::invalid_argument& error) {
      emit.fail(wrap(payload, origin),
                std::format("the message is not a JSON object: {}", error.what()),
                custody_->receipt_for(delivery, true));
      return;
    }
    // A delivery may have been cut short by a stop, or by a crash that was another message's doing.
    // So one that has not failed in this run gets some more, and always one if it would else be
    // stranded.
    constexpr std::uint64_t leeway = 4;
    const std::string last =
        delivery.deliveries > options_.max_deliveries ? custody_->last_failure(delivery) : "";
    if (last.empty() &&
        (delivery.deliveries <= leeway * options_.max_deliveries || !emit.failures_are_read())) {
      emit(std::move(record), custody_->receipt_for(delivery, false));
      return;
    }
    emit.fail(std::move(record),
              std::format("it did not succeed in {} deliveries{}{}", delivery.deliveries - 1,
                          last.empty() ? "" : "; ", last),
              custody_->receipt_for(delivery, true));
  }

  // For a source that has nothing to do. It waits for the messages of other copies too, in case one
  // of those dies. It also notices if the server has lost the consumer.
  bool is_done(SourceEmit<Record>& emit) {
    if (custody_->held() > 0 || !link_.is_up() || Clock::now() < next_look_) {
      return false;
    }
    next_look_ = after(options_.until_empty ? look_period : 2s);
    jsConsumerInfo* found = nullptr;
    const natsStatus status = look_up(found);
    const ConsumerInfo info{found};
    if (status == NATS_NOT_FOUND) {
      make_again(emit);
    }
    return status == NATS_OK && options_.until_empty && info->NumPending == 0 &&
           std::cmp_less_equal(info->NumAckPending, custody_->given_up());
  }

  void make_again(SourceEmit<Record>& emit) try {
    link_.ensure_stream();
    ensure_consumer();
    emit.log(std::format("the consumer '{}' was gone, and has been made again", options_.consumer));
  } catch (const std::runtime_error& error) {
    emit.log(error.what());
  }

  Options options_;
  Link link_;
  const std::string origin_ = "nats:" + link_.edge().stream;
  std::shared_ptr<Custody> custody_;
  TimePoint next_look_;
};

void In::check(const Options& options) {
  check_edge(options.edge, true);
  check_name("consumer", options.consumer);
  if (options.ack_wait < 100ms) {
    throw std::invalid_argument{"ack_wait: it must be at least 100ms"};
  }
  if (options.max_deliveries == 0) {
    throw std::invalid_argument{"max_deliveries: it must be above zero"};
  }
}

In::In(const Options& options) : consumer_{(check(options), std::make_unique<Consumer>(options))} {}
In::In(In&& other) noexcept = default;
In::~In() = default;

void In::operator()(SourceEmit<Record>& emit, const std::stop_token& stop) {
  consumer_->run(emit, stop);
}

}  // namespace seda::nats
