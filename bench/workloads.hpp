#pragma once

namespace bench {

// Each prints its figures and its targets.
void relay();
void relay_string();
void relay_1us();
void relay_10us();
void ping();
void idle();
void wide();

}  // namespace bench
