#include "footprint.hpp"

#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <seda/scheduler/time/clock.hpp>
#include <thread>

#include "expect.hpp"

namespace property {
namespace {

constexpr std::chrono::microseconds between_looks{50};

std::string read_footprint() {
  const std::filesystem::directory_iterator descriptors{"/proc/self/fd"};
  std::string text = std::format("Descriptors: {}", std::distance(descriptors, {}));
  std::ifstream status{"/proc/self/status"};
  for (std::string line; std::getline(status, line);) {
    for (const char* field : {"Threads", "SigBlk", "SigIgn", "SigCgt"}) {
      text += line.starts_with(field) ? ", " + line : "";
    }
  }
  return text;
}

}  // namespace

// With the first thread, the C library installs a handler and a sanitizer may start a helper. The
// kernel still lists a thread for a moment after it has been joined.
Footprint::Footprint() {
  pid_t first_thread = 0;
  std::thread{[&] { first_thread = ::gettid(); }}.join();
  while (std::filesystem::exists(std::format("/proc/self/task/{}", first_thread))) {
    std::this_thread::sleep_for(between_looks);
  }
  first_ = read_footprint();
}

void Footprint::expect_unchanged(std::string_view culprit) const {
  const seda::TimePoint limit = seda::after(std::chrono::seconds{20});
  for (std::string now; (now = read_footprint()) != first_;) {
    expect(seda::Clock::now() < limit, culprit, "has left\n  {}, where there was\n  {}", now,
           first_);
    std::this_thread::sleep_for(between_looks);
  }
}

}  // namespace property
