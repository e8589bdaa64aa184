#pragma once

#include <doctest/doctest.h>
#include <sched.h>

#include <atomic>
#include <chrono>
#include <functional>
#include <mutex>
#include <seda/seda.hpp>
#include <string>
#include <vector>

namespace test {

using namespace std::chrono_literals;

// A sanitizer maps terabytes, so no memory limit can hold a program that was built with one.
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
inline constexpr bool sanitized = true;
#else
inline constexpr bool sanitized = false;
#endif

// Returns once the condition holds. The watchdog ends a wait that never would.
void wait_until(const std::function<bool()>& condition);

// Checks that every event is accounted for, and returns the report.
seda::Report accounted(seda::Report report);
seda::Report run(seda::Graph graph, seda::PipelineOptions options = {});

// first, first + 1, ..., last.
std::vector<int> range(int first, int last);
std::vector<int> sorted(std::vector<int> values);
seda::Stage<int, int> count_to(seda::Graph& graph, int last, std::string name = "source");

// The threads of this process that bear the name.
int threads_named(const std::string& name);

// Keeps this thread, and those that it starts, on one CPU.
class OneCpu {
 public:
  OneCpu();
  OneCpu(const OneCpu&) = delete;
  OneCpu& operator=(const OneCpu&) = delete;
  ~OneCpu();

 private:
  cpu_set_t previous_{};
};

// Holds back the threads that pass it until it is opened.
class Gate {
 public:
  void pass() {
    ++arrived_;
    wait_until([this] { return open_.load(); });
  }
  void open() { open_ = true; }
  void close() { open_ = false; }
  void await_arrivals(int count) const {
    wait_until([&] { return arrived_ >= count; });
  }

 private:
  std::atomic<int> arrived_ = 0;
  std::atomic<bool> open_ = false;
};

// A thread-safe list. As a handler, pass it with std::ref.
template <class T>
class Collector {
 public:
  void operator()(T value) {
    const std::scoped_lock lock{mutex_};
    values_.push_back(std::move(value));
  }
  std::vector<T> values() {
    const std::scoped_lock lock{mutex_};
    return values_;
  }
  void await(std::size_t count) {
    wait_until([&] {
      const std::scoped_lock lock{mutex_};
      return values_.size() >= count;
    });
  }

 private:
  std::mutex mutex_;
  std::vector<T> values_;
};

// Keeps a pipeline's log.
class Log {
 public:
  static seda::PipelineOptions discarded() {
    return {.log = [](std::string_view) {}};
  }

  seda::PipelineOptions options();
  std::string text();

 private:
  Collector<std::string> lines_;
};

bool contains(std::string_view text, std::string_view part);

}  // namespace test

#define CHECK_CONTAINS(text, part) \
  CHECK_MESSAGE(::test::contains((text), (part)), std::string{text})
