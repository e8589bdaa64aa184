#pragma once

namespace seda::cli {

// Puts right what the process may have inherited: signals, closed streams, a low limit on
// descriptors and the duties of PID 1. Call it before any file is opened or any thread starts.
void prepare_process();

}  // namespace seda::cli
