#pragma once

#include <memory>
#include <utility>

#include "seda/stages/detail/input_channel.hpp"
#include "seda/stages/send_status.hpp"
#include "seda/stages/stream.hpp"

namespace seda {

// Feeds a graph from the application's own threads. Thread-safe; copies share one input.
//
// A send that returned before another began comes first. An event goes to all the stages that read
// the input or to none. Sending before the pipeline has started throws std::logic_error.
template <class T>
class Input : public Stream<T> {
 public:
  Input(detail::OutputRef output, std::shared_ptr<detail::InputChannel> channel)
      : Stream<T>{output}, channel_{std::move(channel)} {}

  // Waits for room, unless the full queue rejects.
  SendStatus send(T&& event) const { return send_for(std::move(event), Duration::max()); }
  SendStatus send(const T& event) const { return send_for(event, Duration::max()); }

  [[nodiscard]] SendStatus try_send(T&& event) const { return send_for(std::move(event), {}); }
  [[nodiscard]] SendStatus try_send(const T& event) const { return send_for(event, {}); }

  [[nodiscard]] SendStatus send_for(T&& event, Duration patience) const {
    return channel_->send<T>(std::move(event), patience);
  }
  [[nodiscard]] SendStatus send_for(const T& event, Duration patience) const {
    return channel_->send<T>(event, patience);
  }

  // The same for an event that can be cancelled or has a deadline. Either ends the wait for room.
  SendStatus send(T&& event, const Terms& terms) const {
    return send_for(std::move(event), Duration::max(), terms);
  }
  SendStatus send(const T& event, const Terms& terms) const {
    return send_for(event, Duration::max(), terms);
  }
  [[nodiscard]] SendStatus send_for(T&& event, Duration patience, const Terms& terms) const {
    return channel_->send<T>(std::move(event), patience, std::make_shared<detail::Request>(terms));
  }
  [[nodiscard]] SendStatus send_for(const T& event, Duration patience, const Terms& terms) const {
    return channel_->send<T>(event, patience, std::make_shared<detail::Request>(terms));
  }

  // Ends the input. Senders that are waiting, and all later ones, are told `closed`.
  void close() const { channel_->close(); }

 private:
  friend class Executor;
  friend class Graph;

  std::shared_ptr<detail::InputChannel> channel_;
};

}  // namespace seda
