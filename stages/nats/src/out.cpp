#include "seda/nats/out.hpp"

#include <algorithm>
#include <charconv>
#include <deque>
#include <format>
#include <numeric>
#include <ranges>
#include <utility>
#include <vector>

#include "link.hpp"
#include "names.hpp"
#include "seda/scheduler/sleep.hpp"
#include "seda/stages/errors.hpp"

namespace seda::nats {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t widest_window = 4096;
constexpr std::size_t window_bytes = std::size_t{4} << 20;
constexpr Duration patience = 5s;  // With a server that is there and does not answer.
constexpr Duration pause = 50ms;

Edge with_subject(Edge edge) {
  edge.subject = edge.subject.empty() ? edge.stream : edge.subject;
  return edge;
}

struct Answer {
  enum class Kind : std::uint8_t { stored, refused, later, not_the_servers };

  // An error of the 500s says that the stream or the disk is full, or the cluster is not ready.
  static Answer in(std::string_view json) try {
    if (json.starts_with(R"({"stream":)") && !json.contains(R"("error")")) {
      return {Kind::stored};
    }
    const Record error = Record::from_json(Record::from_json(json).at("error").text());
    return {error.at("code").text().starts_with('5') ? Kind::later : Kind::refused,
            std::string{error.at("description").text()}};
  } catch (const std::logic_error&) {
    return {Kind::not_the_servers};  // Another program may listen to the subject, and reply.
  }

  Kind kind;
  std::string reason{};
};

}  // namespace

// Sends a window of messages, waits for their answers, and sends again those that were not stored.
// After a setback the window is one, and doubles from there.
class Out::Publisher {
 public:
  explicit Publisher(const Edge& edge) : link_{with_subject(edge)} {
    natsSubscription* answers = nullptr;
    link_.check(natsConnection_SubscribeSync(&answers, link_.connection(), (inbox_ + '*').c_str()),
                "subscribe");
    answers_.reset(answers);
  }

  void publish(Batch<Record>& batch, const std::stop_token& stop) {
    if (!std::exchange(begun_, true) && link_.discards_old()) {
      batch.log(std::format("the stream '{}' discards its oldest messages when it is full",
                            link_.edge().stream));
    }
    std::deque<std::size_t> owed(batch.size());
    std::iota(owed.begin(), owed.end(), 0);
    while (!owed.empty()) {
      if (stop.stop_requested()) {
        throw std::runtime_error{"the NATS server has not stored it"};
      }
      if (const auto news = link_.news()) {
        batch.log(*news);
      }
      const bool smooth = link_.is_up() && send_window(batch, owed, stop);
      batch.commit(owed.empty() ? batch.size() : owed.front());
      window_ = smooth ? std::min(2 * window_, widest_window) : 1;
      if (!smooth) {
        scheduler::sleep_until(after(pause), stop);
      }
    }
  }

 private:
  // False if any of it is still owed.
  bool send_window(Batch<Record>& batch, std::deque<std::size_t>& owed,
                   const std::stop_token& stop) {
    const auto largest = static_cast<std::size_t>(natsConnection_GetMaxPayload(link_.connection()));
    std::vector<std::optional<std::size_t>> unanswered;
    for (std::size_t bytes = 0;
         !owed.empty() && unanswered.size() < window_ && bytes < window_bytes;) {
      const std::size_t index = owed.front();
      owed.pop_front();
      json_.clear();
      batch[index].append_json(json_);
      if (json_.size() > largest) {
        batch.fail(index,
                   std::format("its {} bytes are more than the NATS server's max_payload of {}",
                               json_.size(), largest));
        continue;
      }
      // One that cannot be sent gets no answer, and so is sent again.
      const std::string reply = inbox_ + std::to_string(first_ + unanswered.size());
      natsConnection_PublishRequest(link_.connection(), link_.edge().subject.c_str(), reply.c_str(),
                                    json_.data(), static_cast<int>(json_.size()));
      unanswered.emplace_back(index);
      bytes += json_.size();
    }
    await_answers(batch, unanswered, stop);
    first_ += unanswered.size();
    const std::size_t unsent = owed.size();
    for (const auto& index : unanswered | std::views::reverse) {
      if (index) {
        owed.push_front(*index);
      }
    }
    return owed.size() == unsent;
  }

  // Clears the places of those that need not be sent again.
  void await_answers(Batch<Record>& batch, std::vector<std::optional<std::size_t>>& sent,
                     const std::stop_token& stop) {
    TimePoint deadline = never;
    for (std::size_t left = sent.size(); left > 0 && !stop.stop_requested();) {
      natsMsg* next = nullptr;
      const natsStatus status = natsSubscription_NextMsg(&next, answers_.get(), pause / 1ms);
      const Message message{next};
      if (status == NATS_NO_RESPONDERS) {
        look_for_stream(batch);
        return;
      }
      if (status != NATS_OK) {
        deadline = std::min(deadline, after(patience));
        if (!link_.is_up() || Clock::now() >= deadline) {
          return;
        }
        continue;
      }
      deadline = never;
      const std::uint64_t place = number_of(message) - first_;
      left -= place < sent.size() && apply(Answer::in(payload_of(message)), sent[place], batch)
                  ? 1U
                  : 0U;
    }
  }

  // False if it was no answer after all.
  bool apply(const Answer& answer, std::optional<std::size_t>& index, Batch<Record>& batch) {
    if (!index || answer.kind == Answer::Kind::not_the_servers) {
      return false;
    }
    if (answer.kind == Answer::Kind::later) {
      if (std::exchange(last_setback_, answer.reason) != answer.reason) {
        batch.log(
            std::format("waiting for the stream '{}': {}", link_.edge().stream, answer.reason));
      }
      return true;
    }
    if (answer.kind == Answer::Kind::refused) {
      batch.fail(*index, "the NATS server refused it: " + answer.reason);
    }
    index.reset();
    return true;
  }

  [[nodiscard]] std::uint64_t number_of(const Message& answer) const {
    const std::string_view subject = natsMsg_GetSubject(answer.get());
    std::uint64_t number = 0;
    std::from_chars(subject.begin() + inbox_.size(), subject.end(), number);
    return number;
  }

  // The server may be starting, or may have lost the stream. Each unanswered message says so.
  void look_for_stream(Batch<Record>& batch) try {
    for (natsMsg* stale = nullptr;
         natsSubscription_NextMsg(&stale, answers_.get(), 1) != NATS_TIMEOUT && link_.is_up();) {
      natsMsg_Destroy(std::exchange(stale, nullptr));
    }
    link_.ensure_stream();
  } catch (const FatalError&) {
    throw;
  } catch (const std::runtime_error& error) {
    batch.log(error.what());
  }

  Link link_;
  const std::string inbox_ = Link::new_inbox() + '.';
  Subscription answers_;
  std::uint64_t first_ = 1;  // The number of the first message of the window.
  std::size_t window_ = widest_window;
  std::string json_;
  std::string last_setback_;
  bool begun_ = false;
};

void Out::check(const Edge& edge) { check_edge(edge, false); }

Out::Out(const Edge& edge) : publisher_{(check(edge), std::make_unique<Publisher>(edge))} {}
Out::Out(Out&& other) noexcept = default;
Out::~Out() = default;

void Out::operator()(Batch<Record>& batch, const std::stop_token& stop) {
  publisher_->publish(batch, stop);
}

}  // namespace seda::nats
