#pragma once

namespace seda::config {

// Whether a child of this program would serve a stage. If not, it would run the whole program
// again.
bool child_main_was_called();

}  // namespace seda::config
