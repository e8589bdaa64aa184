#pragma once

#include <functional>

#include "seda/stages/batch.hpp"
#include "seda/stages/detail/event_type.hpp"
#include "seda/stages/detail/worker_context.hpp"

namespace seda::detail {

// Calls a handler of batches once for the context's claim, and ends each event. A `guarded` call
// gets copies, if the events can be copied. False if an heir has ended the run (see Attempt).
bool run_batch(WorkerContext& context, const EventType& type, bool guarded,
               const std::function<void(BatchState&)>& call);

}  // namespace seda::detail
