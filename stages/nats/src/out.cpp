#include "seda/nats/out.hpp"

#include <algorithm>
#include <deque>
#include <format>
#include <numeric>
#include <ranges>
#include <utility>
#include <vector>

#include "answer.hpp"
#include "destination.hpp"
#include "names.hpp"
#include "seda/scheduler/time/sleep.hpp"

namespace seda::nats {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t widest_window = 4096;
constexpr std::size_t window_bytes = std::size_t{4} << 20;
constexpr Duration longest_silence = 5s;  // How long a connected server may take to answer.
constexpr Duration pause = 50ms;

Edge with_subject(Edge edge) {
  edge.subject = edge.subject.empty() ? edge.stream : edge.subject;
  return edge;
}

// One batch on its way to the server.
struct Sending {
  Sending(Batch<Record>& events, const std::stop_token& token)
      : batch{events}, stop{token}, unsent(events.size()) {
    std::ranges::iota(unsent, 0U);
  }

  void log(const std::optional<std::string>& line) const {
    if (line) {
      batch.log(*line);
    }
  }

  // From the first call of either to the end of the batch, the stage counts as backpressured, and
  // so as healthy: a restart would not help. But an outage still counts against a stage's timeout.
  void note_back_pressure() {
    if (!waiting) {
      waiting.emplace(batch);
    }
  }
  void note_outage() {
    if (batch.has_timeout()) {
      waiting.reset();
    } else {
      note_back_pressure();
    }
  }

  Batch<Record>& batch;
  const std::stop_token& stop;
  std::deque<std::size_t> unsent;  // Indices into the batch.
  // The indices in flight, each cleared once its event is stored or has failed.
  std::vector<std::optional<std::size_t>> window;
  std::optional<WaitingDownstream> waiting;
};

}  // namespace

// Sends a window of messages, waits for their answers, and sends again those that were not stored.
// After a setback the window is one, and doubles from there.
class Out::Publisher {
 public:
  explicit Publisher(const Edge& edge) : link_{with_subject(edge)} {}

  void publish(Batch<Record>& batch, const std::stop_token& stop) {
    for (Sending sending{batch, stop}; !sending.unsent.empty();) {
      if (stop.stop_requested()) {
        throw std::runtime_error{"the NATS server has not stored it"};
      }
      sending.log(link_.connection_change());
      const bool smooth = publish_window(sending);
      batch.commit(sending.unsent.empty() ? batch.size() : sending.unsent.front());
      window_size_ = smooth ? std::min(2 * window_size_, widest_window) : 1;
      if (!smooth) {
        scheduler::sleep_until(after(pause), stop);
      }
    }
  }

  void conclude() { destination_.check_nothing_was_lost(); }

 private:
  // False after a setback: an outage, a full stream, or a message that must be sent again.
  bool publish_window(Sending& sending) {
    if (!link_.is_up()) {
      sending.note_outage();
      return false;
    }
    sending.log(destination_.begin_window());
    if (!send(sending)) {
      wait_for_stream(sending, "maximum bytes exceeded");
      return false;
    }
    link_.flush();
    await_answers(sending);
    first_number_ += sending.window.size();
    const std::size_t unsent = sending.unsent.size();
    for (const auto& index : std::exchange(sending.window, {}) | std::views::reverse) {
      if (index) {
        sending.unsent.push_front(*index);
      }
    }
    return sending.unsent.size() == unsent;
  }

  // False if the stream has no room for the first message.
  bool send(Sending& sending) {
    auto& window = sending.window;
    for (std::size_t bytes = 0;
         !sending.unsent.empty() && window.size() < window_size_ && bytes < window_bytes;
         sending.unsent.pop_front()) {
      const std::size_t index = sending.unsent.front();
      json_.clear();
      sending.batch[index].append_json(json_);
      if (auto reason = destination_.too_large(std::ssize(json_))) {
        sending.batch.fail(index, std::move(*reason));
        continue;
      }
      if (!destination_.reserve(std::ssize(json_))) {
        return !window.empty();
      }
      link_.publish(link_.edge().subject, json_, reply_subjects_.of(first_number_ + window.size()));
      window.emplace_back(index);
      bytes += json_.size();
    }
    return true;
  }

  // The timeout counts short waits instead of reading the clock, so that a pause of this process is
  // not taken for the server's silence.
  void await_answers(Sending& sending) {
    Duration silence{};
    for (std::size_t left = sending.window.size(); left > 0 && !sending.stop.stop_requested();) {
      const std::vector<Message> replies = replies_.take(left, after(pause));
      for (const Message& reply : replies) {
        left -= apply(reply, sending) && left > 0 ? 1U : 0U;
      }
      silence = replies.empty() ? silence + pause : Duration{};
      if (replies.empty()) {
        sending.note_outage();
        if (!link_.is_up() || silence >= longest_silence) {
          return;
        }
      }
    }
  }

  // False if the reply answers no message of the window.
  bool apply(const Message& reply, Sending& sending) {
    const std::uint64_t place = number_of(reply) - first_number_;
    if (place >= sending.window.size()) {
      return false;
    }
    std::optional<std::size_t>& index = sending.window[place];
    if (!index) {
      return false;
    }
    const Answer answer = Answer::in(reply);
    switch (answer.kind) {
      case Answer::Kind::foreign: return false;
      case Answer::Kind::later: wait_for_stream(sending, answer.reason); break;
      case Answer::Kind::no_stream:
        sending.note_outage();
        destination_.note_missing();
        break;
      case Answer::Kind::refused:
        sending.batch.fail(*index, "the NATS server refused it: " + answer.reason);
        [[fallthrough]];
      case Answer::Kind::stored: index.reset(); break;
    }
    return true;
  }

  void wait_for_stream(Sending& sending, const std::string& reason) {
    sending.note_back_pressure();
    if (std::exchange(last_reason_, reason) != reason) {
      sending.log(std::format("waiting for the stream '{}': {}", link_.edge().stream, reason));
    }
  }

  Link link_;
  Destination destination_{link_};
  const ReplySubjects reply_subjects_;
  Inbox replies_{link_, reply_subjects_.all()};
  std::uint64_t first_number_ = 1;  // The reply number of the window's first message.
  std::size_t window_size_ = widest_window;
  std::string json_;
  std::string last_reason_;
};

void Out::check(const Edge& edge) { check_edge(edge, false); }

Out::Out(const Edge& edge) : publisher_{(check(edge), std::make_unique<Publisher>(edge))} {}
Out::Out(Out&& other) noexcept = default;
Out::~Out() = default;

void Out::operator()(Batch<Record>& batch, const std::stop_token& stop) {
  publisher_->publish(batch, stop);
}

void Out::conclude(const Report& /*report*/) { publisher_->conclude(); }

}  // namespace seda::nats
