#pragma once

#include <memory>
#include <stop_token>

#include "seda/builtin/record.hpp"
#include "seda/nats/edge.hpp"
#include "seda/stages/batch.hpp"
#include "seda/stages/report.hpp"

namespace seda::nats {

// Publishes each record as its JSON. For a serial sink: `seda::batched(Out{...})`.
// An event completes once the server has stored it. The handler waits while the server is away or
// the stream is full.
class Out {
 public:
  // Connects, and makes the stream if it is missing. Throws std::invalid_argument if the edge makes
  // no sense, and std::runtime_error if the server cannot be reached or refuses, or if the stream
  // would discard unread messages.
  explicit Out(const Edge& edge);
  Out(Out&& other) noexcept;
  Out& operator=(Out&&) = delete;
  ~Out();

  static void check(const Edge& edge);

  void operator()(Batch<Record>& batch, const std::stop_token& stop);

  // Called by the pipeline at the end. Throws if the stream may have lost messages that it had
  // stored.
  void conclude(const Report& report);

 private:
  class Publisher;
  std::unique_ptr<Publisher> publisher_;
};

}  // namespace seda::nats
