#pragma once

namespace seda::config {

// Whether `main` has called child_main(). If not, a child would run the whole program again instead
// of serving a stage.
bool child_main_was_called();

}  // namespace seda::config
