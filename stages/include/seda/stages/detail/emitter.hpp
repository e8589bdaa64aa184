#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "seda/scheduler/writer.hpp"
#include "seda/stages/event_traits.hpp"

namespace seda::detail {

template <class T>
using WriterOf = scheduler::Writer<T, Payload<T>>;

// A stage's output: an edge to each of its readers.
struct Output {
  std::string name;
  std::deque<scheduler::Edge> edges;
};

// One thread's way into one output.
class Port {
 public:
  Port(Output& output, scheduler::Stopwatch& blocked);

  // Every reader but the last gets a copy. The graph's check has made sure that it can.
  template <class T, class U>
  void send(U&& event, std::int64_t bytes) {
    if constexpr (is_copyable<T>()) {
      for (scheduler::Outbox* outbox : others_) {
        WriterOf<T>{*outbox}.put(std::as_const(event), bytes);
      }
    }
    if (last_ != nullptr) {
      WriterOf<T>{*last_}.put(std::forward<U>(event), bytes);
    }
  }

  template <class T, class U>
  void send(U&& event) {
    const auto bytes = static_cast<std::int64_t>(bytes_of<T>(event));
    send<T>(std::forward<U>(event), bytes);
  }

  // The outbox, if the output has exactly one reader.
  [[nodiscard]] scheduler::Outbox* only() const { return others_.empty() ? last_ : nullptr; }
  [[nodiscard]] bool has_readers() const { return last_ != nullptr; }
  [[nodiscard]] std::string_view name() const { return name_; }
  [[nodiscard]] const auto& outboxes() const { return owned_; }

 private:
  scheduler::Outbox* last_ = nullptr;
  std::vector<scheduler::Outbox*> others_;
  std::vector<std::unique_ptr<scheduler::Outbox>> owned_;
  std::string name_;
};

// One thread's way into all the outputs of a stage. The last of them is `failed`.
// The functions that act on every outbox follow the rules of scheduler::Outbox.
class Emitter {
 public:
  // Events taken out of an emitter, by outbox.
  using Parcel = std::vector<std::vector<scheduler::Run>>;

  Emitter(std::deque<Output>& outputs, scheduler::Stopwatch& blocked);

  // Each throws std::out_of_range if there is no such output. `failed` is not among them.
  Port& port(std::size_t index);
  Port& port(std::string_view name);
  Port& failed() { return ports_.back(); }

  [[nodiscard]] const std::vector<scheduler::Outbox*>& outboxes() const { return outboxes_; }

  void flush();
  void set_pace(scheduler::Pace pace);
  void hold();
  void release();
  Parcel take_events();
  void add_events(Parcel parcel);

 private:
  std::vector<Port> ports_;
  std::vector<scheduler::Outbox*> outboxes_;
};

}  // namespace seda::detail
