#pragma once

#include "seda/config/registry.hpp"

namespace seda::cli {

// The whole `seda` command, for a program that adds stage types of its own. Returns the exit
// status.
//
// Call it from `main`, before any other thread starts, and return its result: it takes over SIGINT,
// SIGTERM, SIGHUP and SIGPIPE for good. If a stop leaves a thread stuck, it ends the process
// itself, and no static object is destroyed.
int main(int argc, const char* const* argv, const config::Registry& registry = {});

}  // namespace seda::cli
