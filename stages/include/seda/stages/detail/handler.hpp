#pragma once

#include <memory>

#include "seda/stages/detail/worker_context.hpp"
#include "seda/stages/options.hpp"

namespace seda {
struct Report;
struct StageReport;
}  // namespace seda

namespace seda::detail {

class IoLoop;

struct HandlerTraits {
  bool keeps_events = false;  // An event stays untouched by a guarded attempt, and can be retried.
  bool events_survive = false;  // An async handler does not consume its events.
  bool has_flush = false;
  bool has_conclude = false;
  bool batched = false;
  bool per_worker = false;
  bool async = false;
};

// A stage's code, without its types. The stage's workers share one Handler, unless it is
// `per_worker`.
class Handler {
 public:
  explicit Handler(HandlerTraits traits = {}) : traits_{traits} {}
  Handler(const Handler&) = delete;
  Handler& operator=(const Handler&) = delete;
  virtual ~Handler() = default;

  [[nodiscard]] const HandlerTraits& traits() const { return traits_; }

  // Handles the context's claim from its current event on, or for a source, produces every event.
  // Only a source may throw.
  virtual void run(WorkerContext& /*context*/) {}

  // As run(), but each call is an Attempt, which may expire. False if an heir has ended the run.
  virtual bool run_guarded(WorkerContext& /*context*/) { return true; }

  // Called after the stage's last event.
  virtual void flush(WorkerContext& /*context*/) {}

  // Called once every stage has ended.
  virtual void conclude(const Report& /*report*/, const LogSink& /*log*/) {}

  // A `per_worker` or `async` handler handles no events itself, and makes the objects that do.
  virtual std::unique_ptr<Handler> make_for_worker() { return nullptr; }
  virtual std::shared_ptr<IoLoop> make_loop() { return nullptr; }

  // Adds the handler's own counts to the report.
  virtual void annotate(StageReport& /*report*/) const {}

 private:
  const HandlerTraits traits_;
};

}  // namespace seda::detail
