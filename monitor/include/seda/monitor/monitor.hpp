#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "seda/monitor/address.hpp"
#include "seda/stages/pipeline.hpp"

namespace seda {

struct MonitorOptions {
  std::optional<std::string> listen{};  // `[HOST:]PORT`, on loopback unless it has a host.
  std::optional<std::string> trace{};   // The file for a trace, which is written at the end.
  std::vector<std::string> secrets{};   // Each is blanked out of the errors that are served.
};

// Watches a pipeline on threads of its own: logs when a stage is in trouble, and can serve a
// dashboard and metrics, and record a trace. The pipeline must outlive the monitor. Not
// thread-safe.
//
// The constructors throw std::invalid_argument for a bad address, and std::runtime_error if the
// port or the trace file cannot be opened.
class Monitor {
 public:
  Monitor(Pipeline& pipeline, const MonitorOptions& options);

  // For a program that wants those errors before its pipeline starts. It then calls watch(), once.
  explicit Monitor(const MonitorOptions& options);
  void watch(Pipeline& pipeline);

  Monitor(Monitor&& other) noexcept;
  Monitor& operator=(Monitor&&) = delete;
  ~Monitor();

  // Where it listens, if it does.
  [[nodiscard]] std::optional<monitor::Address> address() const;

  // Stops watching and writes the trace. Unlike the destructor, throws if that write fails.
  void close();

 private:
  class Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace seda
