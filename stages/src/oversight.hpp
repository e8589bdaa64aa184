#pragma once

#include <cstddef>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "allotment.hpp"
#include "seda/controller/admission.hpp"
#include "seda/controller/controller.hpp"
#include "seda/controller/verdict.hpp"
#include "topology.hpp"

namespace seda::detail {

// Samples the stages, lets their controllers resize them, and keeps what was found for the report.
// tick() is the supervisor's; annotate() is thread-safe.
class Oversight {
 public:
  // Throws GraphError if the stages' minimums come to more than `max_threads`.
  Oversight(Topology& topology, Journal& journal, std::size_t max_threads);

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
    std::optional<controller::Admission> admission;
    Allotment::Member member;
    Findings findings;  // Guarded by the lock.
  };

  void observe(Watch& watch, TimePoint now, Duration interval);
  void steer(Watch& watch, const Sample& sample, TimePoint now);
  void resize(Watch& watch, const Sample& sample, TimePoint now);
  bool memory_is_short(TimePoint now);
  void record(double seconds, bool draining);

  Journal& journal_;
  const Allotment allotment_;
  const std::size_t max_threads_;
  std::vector<Watch> watches_;
  std::vector<Allotment::Member*> members_;
  std::size_t threads_ = 0;
  TimePoint memory_checked_;
  bool memory_short_ = false;

  std::mutex mutex_;
  const Watch* bottleneck_ = nullptr;
};

}  // namespace seda::detail
