#include "seda/nats/in.hpp"

#include <format>

#include "consumer.hpp"
#include "names.hpp"
#include "puller.hpp"
#include "seda/builtin/encoding.hpp"
#include "seda/builtin/message.hpp"

namespace seda::nats {
namespace {

using namespace std::chrono_literals;

// The record for a payload that is not a JSON object.
Record wrap(std::string_view payload, Origin origin) {
  return builtin::is_utf8(payload) ? builtin::text_message(payload, origin)
                                   : builtin::binary_message(payload, origin);
}

std::string exhausted(std::uint64_t deliveries, const std::string& last_failure) {
  return std::format("it did not succeed in {} {}{}{}", deliveries,
                     deliveries == 1 ? "delivery" : "deliveries", last_failure.empty() ? "" : "; ",
                     last_failure);
}

}  // namespace

// Turns deliveries into events.
class In::Reader {
 public:
  explicit Reader(const Options& options)
      : options_{options}, link_{options.edge}, consumer_{link_, options} {}

  void run(SourceEmit<Record>& emit, const std::stop_token& stop) {
    consumer_.begin(emit);
    consumer_.end(emit, read(emit, stop));
  }

 private:
  using Delivery = PendingAcks::Delivery;

  // True if the stop came before the end.
  bool read(SourceEmit<Record>& emit, const std::stop_token& stop) {
    Puller puller{link_, options_.consumer, consumer_.pending(), [&] { return emit.backlog(); },
                  stop};
    bool more = true;
    while (more && !stop.stop_requested()) {
      if (const auto line = link_.connection_change()) {
        emit.log(*line);
      }
      pass_on(after(50ms), emit);
      more = consumer_.watch(emit);
    }
    puller.stop_asking();
    pass_on(Clock::now(), emit);
    emit.close();
    pending_.await_receipts(emit.time_up());
    pending_.nak_all();
    return more;
  }

  // Emits the messages that have arrived. Waits for the first one, but not beyond the deadline.
  void pass_on(TimePoint deadline, SourceEmit<Record>& emit) {
    for (auto arrived = pending_.take(deadline); !arrived.empty(); arrived.pop_front()) {
      Delivery& delivery = arrived.front();
      consumer_.note(delivery);
      if (delivery.deliveries == 1 || !pending_.put_off_if_given_up(delivery)) {
        pass_on(delivery, emit);
      }
    }
  }

  void pass_on(Delivery& delivery, SourceEmit<Record>& emit) {
    const std::string_view payload = payload_of(delivery.message);
    const Origin origin{origin_, delivery.position.stream};
    Record record;
    std::optional<std::string> reason;
    try {
      record = Record::from_json(payload, origin);
      reason = reason_to_give_up(delivery, emit);
    } catch (const std::invalid_argument& error) {
      record = wrap(payload, origin);
      reason = std::format("the message is not a JSON object: {}", error.what());
    }
    if (reason) {
      emit.fail(std::move(record), std::move(*reason), pending_.receipt_for(delivery, true));
    } else {
      emit(std::move(record), pending_.receipt_for(delivery, false));
    }
  }

  // A delivery may have been cut short by a stop, or by a crash that another message caused. So a
  // message that has not failed in this run gets extra deliveries beyond `max_deliveries`, and at
  // least one attempt if nothing reads `failed`.
  std::optional<std::string> reason_to_give_up(const Delivery& delivery, SourceEmit<Record>& emit) {
    constexpr std::uint64_t leeway = 4;
    if (delivery.failure) {
      return exhausted(delivery.deliveries, *delivery.failure);
    }
    if (delivery.deliveries <= options_.max_deliveries) {
      return std::nullopt;
    }
    const std::string last_failure = pending_.last_failure(delivery);
    if (last_failure.empty() &&
        (delivery.deliveries <= leeway * options_.max_deliveries || !emit.failures_are_read())) {
      return std::nullopt;
    }
    return exhausted(delivery.deliveries - 1, last_failure);
  }

  const Options options_;
  Link link_;
  Consumer consumer_;
  PendingAcks& pending_ = *consumer_.pending();
  const std::string origin_ = "nats:" + link_.edge().stream;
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

In::In(const Options& options) : reader_{(check(options), std::make_unique<Reader>(options))} {}
In::In(In&& other) noexcept = default;
In::~In() = default;

void In::operator()(SourceEmit<Record>& emit, const std::stop_token& stop) {
  reader_->run(emit, stop);
}

}  // namespace seda::nats
