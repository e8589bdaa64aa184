#pragma once

namespace seda::cli {

// Does nothing unless this process is PID 1, as in a container. PID 1 inherits every orphan, and
// the kernel spares it the default action of signals. So this function forks, and returns only in
// the child. The parent reaps orphans, forwards signals, and exits with the child's status.
void fork_if_init();

}  // namespace seda::cli
