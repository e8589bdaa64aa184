// The `seda` command, with stage types that misbehave.

#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <format>
#include <iostream>
#include <seda/cli/cli.hpp>
#include <vector>

namespace {

using seda::Record;
namespace config = seda::config;

// Does what the message says, and emits the record `copies` times.
struct Hazard {
  void operator()(const Record& record, seda::Emit<Record>& emit) const {
    const std::string_view order = record.at("message").text();
    std::cerr << "working on " << order << '\n';
    if (order == "segfault") {
      std::signal(SIGSEGV, SIG_DFL);
      std::raise(SIGSEGV);
    } else if (order == "refuse") {
      throw seda::PermanentError{"refused"};
    }
    for (volatile bool spinning = order == "spin"; spinning;) {
    }
    for (std::vector<std::string> hoard; order == "leak";) {
      hoard.emplace_back(1 << 20, 'x');
    }
    for (std::int64_t copy = 0; copy < copies; ++copy) {
      emit(record);
    }
  }

  std::int64_t copies;
};

struct Count {
  void operator()(const Record& record, seda::Emit<Record>& emit) {
    Hazard{0}(record, emit);
    ++seen;
  }
  [[nodiscard]] Record flush() const {
    Record total;
    total.set("seen", seen);
    return total;
  }

  std::int64_t seen = 0;
};

// Adds the number of its process to the message, and prints things that are no results.
struct Sign {
  Sign() { std::cout << "starting\n"; }

  Record operator()(const Record& record) const {
    std::cout << "signing\n";
    Record result = record;
    result.set("message", std::format("{} {}", record.at("message").text(), ::getpid()));
    return result;
  }
};

struct Flaky {
  void operator()(seda::Emit<Record>& emit) {
    Record record;
    record.set("call", ++calls);
    emit(std::move(record));
    throw std::runtime_error{"the link is down"};
  }

  std::int64_t calls = 0;
};

}  // namespace

int main(int argc, char** argv) {
  constexpr auto parallel = config::Concurrency::parallel;
  config::Registry registry;
  registry.add(config::stage_type("hazard", "", parallel,
                                  {{"copies", config::kind::integer(), "1", ""}},
                                  [](const config::Settings& settings) {
                                    const auto copies = settings.get<std::int64_t>("copies");
                                    return copies > 0 ? Hazard{copies} : throw 42;
                                  }));
  registry.add(config::stage_type("count", "", parallel, {}, [](const auto&) { return Count{}; }));
  registry.add(config::stage_type("sign", "", parallel, {}, [](const auto&) { return Sign{}; }));
  registry.add(config::source_type("flaky", "", {}, [](const auto&) { return Flaky{}; }));
  return seda::cli::main(argc, argv, registry);
}
