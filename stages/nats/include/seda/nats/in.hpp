#pragma once

#include <memory>
#include <stop_token>
#include <string>

#include "seda/builtin/record.hpp"
#include "seda/nats/edge.hpp"
#include "seda/stages/emit.hpp"

namespace seda::nats {

// A source of the records in a stream. Copies of a program that name the same consumer share them.
// A message is acknowledged once the pipeline has acknowledged its event.
class In {
 public:
  struct Options {
    Edge edge;
    std::string consumer = "seda";
    Duration ack_wait =
        std::chrono::seconds{30};  // How soon the messages of a dead copy go to another.
    unsigned max_deliveries = 5;   // After so many, a message goes to `failed`.
    bool until_empty = false;
  };

  // Connects, and makes the stream and the consumer if they are missing. Throws as Out does.
  explicit In(const Options& options);
  In(In&& other) noexcept;
  In& operator=(In&&) = delete;
  ~In();

  static void check(const Options& options);

  void operator()(SourceEmit<Record>& emit, const std::stop_token& stop);

 private:
  class Reader;
  std::unique_ptr<Reader> reader_;
};

}  // namespace seda::nats
