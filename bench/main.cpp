// Usage: seda_bench WORKLOAD... With no argument, it lists the workloads.

#include <algorithm>
#include <array>
#include <csignal>
#include <exception>
#include <format>
#include <iostream>
#include <print>
#include <string_view>
#include <vector>

#include "harness.hpp"
#include "seda/config/isolate.hpp"
#include "workloads.hpp"

namespace {

struct Workload {
  std::string_view name;
  void (*run)();
};

constexpr auto workloads = std::to_array<Workload>({
    {"relay", bench::relay},
    {"relay-string", bench::relay_string},
    {"relay-1us", bench::relay_1us},
    {"relay-10us", bench::relay_10us},
    {"relay-timeout", bench::relay_timeout},
    {"relay-scraped", bench::relay_scraped},
    {"modes", bench::relay_modes},
    {"types", bench::stage_types},
    {"options", bench::stage_options},
    {"ping", bench::ping},
    {"idle", bench::idle},
    {"wide", bench::wide},
    {"supervisor", bench::supervisor},
    {"cpu", bench::sizing_cpu},
    {"mixed", bench::sizing_mixed},
    {"slots", bench::sizing_slots},
    {"thrash", bench::sizing_thrash},
    {"blocking", bench::sizing_blocking},
    {"noisy-and-chained", bench::noisy_and_chained},
    {"surge", bench::surge},
    {"shift", bench::shift},
    {"overload", bench::overload},
    {"neighbour", bench::neighbour},
    {"shares", bench::shares},
    {"persistent", bench::persistent},
    {"awaiting", bench::awaiting},
    {"post", bench::post},
    {"keyed", bench::keyed},
    {"ask", bench::ask},
    {"timers", bench::timers},
#ifdef SEDA_NATS_SERVER
    {"remote", bench::remote},
    {"scale-out", bench::scale_out},
#endif
});

// For the neighbour that crashes.
seda::config::Registry types_to_isolate() {
  namespace config = seda::config;
  config::Registry registry;
  registry.add(config::sink_type("crash", "", config::Concurrency::parallel, {}, [](const auto&) {
    return [](const seda::Record&) { std::raise(SIGSEGV); };
  }));
  return registry;
}

void run(const std::vector<std::string_view>& names) {
  bench::burn({});  // Calibrates it while nothing else runs.
  for (const std::string_view name : names) {
    const auto* const workload = std::ranges::find(workloads, name, &Workload::name);
    bench::verify(workload != workloads.end(), std::format("'{}' is a workload", name));
    std::println("{}", name);
    workload->run();
  }
}

}  // namespace

int main(int argc, char** argv) try {
  seda::child_main(argc, argv, types_to_isolate());
  const std::vector<std::string_view> names{argv + 1, argv + argc};
  if (names.empty()) {
    for (const Workload& workload : workloads) {
      std::println("{}", workload.name);
    }
    return 0;
  }
  run(names);
  return 0;
} catch (const std::exception& error) {
  std::cerr << "seda_bench: " << error.what() << '\n';
  return 1;
}
