#include "seda/stages/pipeline.hpp"

#include <stdexcept>
#include <system_error>

#include "engine.hpp"
#include "seda/scheduler/os/thread.hpp"

namespace seda {
namespace {

// Leaves the wait for stuck threads, and the cleaning up after them, to a thread of its own.
void destroy_in_background(std::unique_ptr<detail::Engine> engine) {
  detail::Engine* const orphan = engine.release();
  try {
    scheduler::start_thread("seda-reaper", [orphan] {
      const std::unique_ptr<detail::Engine> owned{orphan};
    }).detach();
  } catch (const std::system_error& error) {
    orphan->journal().log(error.what());  // The engine is leaked, as stuck threads still use it.
  }
}

}  // namespace

Pipeline::Pipeline(Graph graph, PipelineOptions options)
    : engine_{std::make_unique<detail::Engine>(*graph.blueprint_, std::move(options))} {
  engine_->start();
}

Pipeline::Pipeline(Pipeline&& other) noexcept = default;

Pipeline& Pipeline::operator=(Pipeline&& other) noexcept {
  if (this != &other) {
    dispose();
    engine_ = std::move(other.engine_);
  }
  return *this;
}

Pipeline::~Pipeline() { dispose(); }

void Pipeline::dispose() noexcept {
  if (!engine_) {
    return;
  }
  request_stop();
  engine_->wait_until(never);
  if (engine_->may_detach()) {
    destroy_in_background(std::move(engine_));
    return;
  }
  engine_->join();  // A handler that is still running may call this object.
  engine_.reset();
}

Report Pipeline::wait() {
  wait_for(Duration::max());
  return report();
}

std::optional<Report> Pipeline::wait_for(Duration patience) {
  if (engine_->owns_this_thread()) {
    throw std::logic_error{"seda: a stage cannot wait for the end of its own pipeline"};
  }
  return engine_->wait_until(after(patience));
}

Report Pipeline::stop(Duration timeout) {
  request_stop(timeout);
  return engine_->owns_this_thread() ? report() : wait();
}

Report Pipeline::stop() { return stop(engine_->shutdown_timeout()); }

void Pipeline::request_stop(Duration timeout) { engine_->request_stop(timeout); }

void Pipeline::request_stop() { request_stop(engine_->shutdown_timeout()); }

void Pipeline::abandon(Duration grace) { engine_->request_stop({}, grace); }

void Pipeline::detach_stuck() { engine_->allow_detaching(); }

void Pipeline::tune(std::string stage, const StageTuning& tuning) {
  tune({.stages = {{std::move(stage), tuning}}});
}

void Pipeline::tune(const PipelineTuning& tunings) { engine_->tune(tunings); }

Report Pipeline::report() const { return engine_->report(); }

}  // namespace seda
