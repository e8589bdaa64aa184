#include "seda/stages/detail/tap.hpp"

#include "engine.hpp"

namespace seda::detail {

Tap::Tap(Pipeline& pipeline) : engine_{pipeline.engine_.get()} { engine_->note_monitor(); }

Report Tap::report() const { return engine_->report(); }

std::vector<std::vector<scheduler::Activity>> Tap::activities() const {
  return engine_->activities();
}

int Tap::stack_signal() const { return engine_->stack_signal(); }

void Tap::log(std::string_view line) const { engine_->journal().log(line); }

}  // namespace seda::detail
