#pragma once

namespace seda::cli {

// The first process of a container inherits every orphan, and the kernel spares it the default
// action of signals. So as PID 1 this forks, and returns only in the child. The parent reaps
// orphans, passes signals on, and exits with the child's status. Otherwise it does nothing.
void leave_init_behind();

}  // namespace seda::cli
