#pragma once

#include <functional>

#include "seda/stages/batch.hpp"
#include "seda/stages/detail/event_type.hpp"
#include "seda/stages/detail/worker_context.hpp"

namespace seda::detail {

// Takes the context's claim through one call of a handler of batches, and ends each of its events.
// A `guarded` call gets copies if there can be any. False if an heir has ended the run.
bool run_batch(WorkerContext& context, const EventType& type, bool guarded,
               const std::function<void(BatchState&)>& call);

}  // namespace seda::detail
