#pragma once

#include <memory>
#include <optional>
#include <string>

#include "seda/stages/graph.hpp"
#include "seda/stages/options.hpp"
#include "seda/stages/report.hpp"

namespace seda {

namespace detail {
class Engine;
class Tap;
}  // namespace detail

// A running graph. Thread-safe, and a handler may call anything but wait() and the destructor.
class Pipeline {
 public:
  // Checks the graph and starts it. Throws GraphError, or std::system_error if a thread cannot be
  // started. In either case no source has begun.
  explicit Pipeline(Graph graph, PipelineOptions options = {});
  Pipeline(Pipeline&& other) noexcept;
  Pipeline& operator=(Pipeline&& other) noexcept;

  // Stops, then waits for every thread, since a handler may refer to the caller's stack.
  ~Pipeline();

  // Waits until the sources and inputs have ended and the queues have drained, or a stop has ended.
  Report wait();
  std::optional<Report> wait_for(Duration patience);

  // Ends the sources and inputs, and drains for nine tenths of `timeout`. The stages that are then
  // behind abandon their events to `failed`, whose readers get the rest of the time. Finished
  // results still flow on. Returns by the end of `timeout` whatever the handlers do. Called from a
  // handler, it returns at once.
  Report stop(Duration timeout);
  Report stop();

  // Begins a stop without waiting. A later call can bring the deadline forward, but not put it
  // back.
  void request_stop(Duration timeout);
  void request_stop();

  // Skips the rest of the drain, and gives the readers of `failed` at most `grace`.
  void abandon(Duration grace);

  // Lets the destructor leave behind the threads that are stuck in a stage's code. The handlers
  // then live until those threads return, and whatever they refer to must live as long.
  void detach_stuck();

  // Each throws GraphError, and changes nothing, if a stage cannot have what is asked.
  void tune(std::string stage, const StageTuning& tuning);
  void tune(const PipelineTuning& tunings);

  // How things stand now.
  [[nodiscard]] Report report() const;

 private:
  friend class detail::Tap;

  void dispose() noexcept;

  std::unique_ptr<detail::Engine> engine_;
};

}  // namespace seda
