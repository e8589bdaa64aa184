#pragma once

#include <cstddef>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "seda/controller/controller.hpp"
#include "seda/controller/verdict.hpp"
#include "topology.hpp"

namespace seda::detail {

// Samples the stages, lets their controllers resize them, and keeps what was found for the report.
// tick() is the supervisor's; annotate() is thread-safe.
class Oversight {
 public:
  Oversight(Topology& topology, Journal& journal);

  // False if every stage with workers was idle.
  bool tick(TimePoint now, Duration interval, bool draining);

  // With `ended`, gives the findings that held longest instead of the latest.
  void annotate(Report& report, bool ended);

 private:
  struct Findings {
    Verdict verdict = Verdict::idle;
    controller::VerdictHistory history;
    WorkerTime time;
    double seconds_as_bottleneck = 0;
    std::size_t workers = 0;  // The last size before the drain, or 0 if there was no drain.
    std::string resize_reason;
  };

  struct Watch {
    Node* node = nullptr;
    WorkerNode* worker_node = nullptr;
    std::unique_ptr<Controller> controller;
    std::optional<Sample> sample;
    Findings findings;  // Guarded by the lock.
  };

  void resize(Watch& watch, const Sample& sample);
  void record(double seconds, bool draining);

  Journal& journal_;
  const double cores_;
  std::vector<Watch> watches_;

  std::mutex mutex_;
  const Watch* bottleneck_ = nullptr;
};

}  // namespace seda::detail
