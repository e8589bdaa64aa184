#include "jetstream.hpp"

#include <simdjson.h>

#include <algorithm>
#include <format>

namespace seda::nats {
namespace {

using namespace std::chrono_literals;

// A part of a reply. One that is missing reads as empty, 0 or false.
using Json = simdjson::simdjson_result<simdjson::dom::element>;

template <class T>
T value_of(const Json& json) {
  T value{};
  return json.get(value) == simdjson::SUCCESS ? value : T{};
}

bool is_present(const Json& json) { return json.error() == simdjson::SUCCESS && !json.is_null(); }
std::string text_of(const Json& json) { return std::string{value_of<std::string_view>(json)}; }
std::uint64_t count_of(const Json& json) { return value_of<std::uint64_t>(json); }

// The server writes "no limit" as 0 or as -1.
std::int64_t limit_of(const Json& json) { return static_cast<std::int64_t>(count_of(json)); }
Duration duration_of(const Json& json) { return std::chrono::nanoseconds{limit_of(json)}; }

template <class T>
std::vector<T> list_of(const Json& json, T (*read)(const Json&)) {
  std::vector<T> list;
  if (simdjson::dom::array array; json.get(array) == simdjson::SUCCESS) {
    for (const simdjson::dom::element element : array) {
      list.push_back(read(simdjson::dom::element{element}));
    }
  }
  return list;
}

StreamInfo stream_of(const Json& json) {
  const Json config = json["config"];
  const Json state = json["state"];
  return {.subjects = list_of(config["subjects"], text_of),
          .retention = text_of(config["retention"]),
          .on_old_server = !is_present(config["metadata"]["_nats.ver"]),
          .in_memory = text_of(config["storage"]) == "memory",
          .acknowledges = !value_of<bool>(config["no_ack"]),
          .changes_subjects = is_present(config["subject_transform"]),
          .refuses_when_full = text_of(config["discard"]) == "new",
          .refuses_when_subject_is_full = value_of<bool>(config["discard_new_per_subject"]),
          .max_messages = limit_of(config["max_msgs"]),
          .max_messages_per_subject = limit_of(config["max_msgs_per_subject"]),
          .max_bytes = limit_of(config["max_bytes"]),
          .max_age = duration_of(config["max_age"]),
          .bytes = limit_of(state["bytes"]),
          .first_sequence = count_of(state["first_seq"]),
          .last_sequence = count_of(state["last_seq"]),
          .consumers = count_of(state["consumer_count"])};
}

ConsumerInfo consumer_of(const Json& json) {
  const Json config = json["config"];
  std::vector<std::string> filters = list_of(config["filter_subjects"], text_of);
  filters.push_back(text_of(config["filter_subject"]));
  std::erase(filters, "");
  std::vector<Duration> waits = list_of(config["backoff"], duration_of);
  waits.push_back(duration_of(config["ack_wait"]));
  return {.filters = std::move(filters),
          .pushes = !text_of(config["deliver_subject"]).empty(),
          .acknowledged_one_by_one = text_of(config["ack_policy"]) == "explicit",
          .headers_only = value_of<bool>(config["headers_only"]),
          .has_priority_groups = !list_of(config["priority_groups"], text_of).empty(),
          .skips_messages = text_of(config["deliver_policy"]) == "last_per_subject",
          .ack_wait = std::ranges::min(waits),
          .max_deliver = count_of(config["max_deliver"]),
          .max_ack_pending = count_of(config["max_ack_pending"]),
          .max_pull_messages = limit_of(config["max_batch"]),
          .max_pull_bytes = limit_of(config["max_bytes"]),
          .max_pull_life = duration_of(config["max_expires"]),
          .delivered = {.stream = count_of(json["delivered"]["stream_seq"]),
                        .consumer = count_of(json["delivered"]["consumer_seq"])},
          .undelivered = count_of(json["num_pending"]),
          .unacknowledged = count_of(json["num_ack_pending"]),
          .redelivered = count_of(json["num_redelivered"])};
}

}  // namespace

class JetStream::Reply {
 public:
  explicit Reply(std::string_view text) : root_{parser_->parse(text.data(), text.size())} {}

  const Json& operator*() const { return root_; }

 private:
  // On the heap, since `root_` points into the parser and a Reply can move.
  std::unique_ptr<simdjson::dom::parser> parser_ = std::make_unique<simdjson::dom::parser>();
  Json root_;
};

// The timeout counts short waits instead of reading the clock, so that a pause of this process is
// not taken for the server's silence.
JetStream::Reply JetStream::request(const std::string& subject, std::string_view body,
                                    std::string_view action) {
  constexpr Duration max_wait = 2s;
  constexpr Duration step = 50ms;
  const auto failure = [&](std::string_view cause, std::uint64_t code = 0) {
    return RequestError{link_.describe(action, cause), code};
  };
  link_.publish(subject, body, reply_subjects_.of(++requests_));
  link_.flush();
  for (Duration waited{}; waited < max_wait && !link_.last_denial().contains(subject);
       waited += step) {
    for (const Message& message : replies_.take(1, after(step))) {
      if (number_of(message) != requests_) {
        continue;
      }
      if (status_of(message).code == Status::no_responders) {
        throw failure("nothing answers, so the server may not have JetStream enabled");
      }
      Reply reply{payload_of(message)};
      if (const Json error = (*reply)["error"]; is_present(error)) {
        throw failure(text_of(error["description"]), count_of(error["err_code"]));
      }
      if (is_present((*reply)["type"])) {  // Otherwise another program has replied.
        return reply;
      }
    }
  }
  const std::string denial = link_.last_denial();
  throw failure(denial.empty() ? "the server does not answer" : denial);
}

std::optional<JetStream::Reply> JetStream::find(const std::string& subject, std::string_view body,
                                                std::string_view action) try {
  return request(subject, body, action);
} catch (const RequestError& error) {
  if (error.code == JSStreamNotFoundErr || error.code == JSConsumerNotFoundErr ||
      error.code == JSNoMessageFoundErr) {
    return std::nullopt;
  }
  throw;
}

std::string JetStream::subject_for(std::string_view operation) const {
  return std::format("$JS.API.{}.{}", operation, edge().stream);
}

std::string JetStream::opening(const std::string& consumer) const {
  return std::format("open {}the stream '{}'",
                     consumer.empty() ? "" : std::format("the consumer '{}' of ", consumer),
                     edge().stream);
}

std::optional<StreamInfo> JetStream::find_stream() {
  return find(subject_for("STREAM.INFO"), "", opening()).transform([](const Reply& reply) {
    return stream_of(*reply);
  });
}

// Names and subjects need no escaping: see check_edge().
StreamInfo JetStream::make_stream() {
  const std::string config = std::format(
      R"({{"name":"{}","subjects":["{}"],"retention":"workqueue","storage":"file",)"
      R"("discard":"new","max_msgs":{}}})",
      edge().stream, edge().subject.empty() ? edge().stream : edge().subject, edge().max_messages);
  return stream_of(*request(subject_for("STREAM.CREATE"), config, opening()));
}

bool JetStream::stream_takes(const std::string& subject) {
  const Reply reply = request("$JS.API.STREAM.NAMES", std::format(R"({{"subject":"{}"}})", subject),
                              "list the streams");
  return std::ranges::contains(list_of((*reply)["streams"], text_of), edge().stream);
}

std::optional<ConsumerInfo> JetStream::find_consumer(const std::string& name) {
  return find(subject_for("CONSUMER.INFO") + '.' + name, "", opening(name))
      .transform([](const Reply& reply) { return consumer_of(*reply); });
}

// The server, the account and the stream may each limit `max_ack_pending`. The only way to learn
// the limit is from the end of a refusal's text.
ConsumerInfo JetStream::make_consumer(const std::string& name, Duration ack_wait) {
  for (std::uint64_t max_ack_pending = 1'000'000;;) {
    const std::string config =
        std::format(R"({{"stream_name":"{}","config":{{"durable_name":"{}","filter_subject":"{}",)"
                    R"("deliver_policy":"all","replay_policy":"instant","ack_policy":"explicit",)"
                    R"("ack_wait":{},"max_ack_pending":{},"max_waiting":16384}}}})",
                    edge().stream, name, edge().subject, ack_wait / 1ns, max_ack_pending);
    try {
      return consumer_of(
          *request(subject_for("CONSUMER.DURABLE.CREATE") + '.' + name, config, opening(name)));
    } catch (const RequestError& error) {
      const std::string_view text = error.what();
      const std::uint64_t limit = to_number(text.substr(text.rfind(' ') + 1));
      if (error.code != JSConsumerMaxPendingAckExcessErr || limit == 0 ||
          limit >= max_ack_pending) {
        throw;
      }
      max_ack_pending = limit;
    }
  }
}

std::vector<ConsumerInfo> JetStream::list_consumers() {
  const std::string subject = subject_for("CONSUMER.LIST");
  link_.mark_optional(subject);
  for (std::vector<ConsumerInfo> all;;) {
    const Reply reply =
        request(subject, std::format(R"({{"offset":{}}})", all.size()), "list the consumers");
    if (!list_of((*reply)["missing"], text_of).empty()) {
      throw RequestError{link_.describe("list the consumers", "some do not answer"), 0};
    }
    const std::vector<ConsumerInfo> page = list_of((*reply)["consumers"], consumer_of);
    all.append_range(page);
    if (page.empty() || all.size() >= count_of((*reply)["total"])) {
      return all;
    }
  }
}

std::optional<std::uint64_t> JetStream::find_message(std::uint64_t from,
                                                     const std::string& filter) {
  const std::string subject = subject_for("STREAM.MSG.GET");
  link_.mark_optional(subject);
  return find(subject, std::format(R"({{"seq":{},"next_by_subj":"{}"}})", from, filter),
              "look for a message")
      .transform([](const Reply& reply) { return count_of((*reply)["message"]["seq"]); });
}

}  // namespace seda::nats
