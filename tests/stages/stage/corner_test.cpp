// Cases where several features meet, each cut down from a failure of tests/property or tests/soak.

#include <sys/resource.h>

#include <format>
#include <fstream>
#include <thread>

#include "seda/scheduler/os/memory.hpp"
#include "seda/scheduler/queue/queue.hpp"
#include "stages/rig.hpp"
#include "support/files.hpp"
#include "support/scarcity.hpp"

namespace test {
namespace {

class DataLimit {
 public:
  explicit DataLimit(rlim_t bytes) {
    ::getrlimit(RLIMIT_DATA, &usual_);
    const rlimit capped{bytes, usual_.rlim_max};
    REQUIRE(::setrlimit(RLIMIT_DATA, &capped) == 0);
  }
  DataLimit(const DataLimit&) = delete;
  DataLimit& operator=(const DataLimit&) = delete;
  ~DataLimit() { ::setrlimit(RLIMIT_DATA, &usual_); }

 private:
  rlimit usual_{};
};

rlim_t data_bytes() {
  std::ifstream status{"/proc/self/status"};
  for (std::string word; status >> word && word != "VmData:";) {
  }
  rlim_t kibibytes = 0;
  status >> kibibytes;
  return kibibytes * 1024;
}

}  // namespace

TEST_CASE("a stuck worker that returns after its stage has ended is not flushed") {
  struct Hanging {
    int operator()(const int& event) const { return gate.pass(), event; }
    void flush() const { flushed = true; }

    Gate& gate;
    std::atomic<bool>& flushed;
  };
  Gate gate;
  std::atomic<bool> flushed = false;
  const auto factory = [&] { return Hanging{gate, flushed}; };
  Rig rig{1, seda::dedicated, seda::per_worker(factory), {.timeout = 1ms}, 1ms};
  CHECK(rig.end().stuck);
  gate.open();
  rig.pipeline = nullptr;
  CHECK_FALSE(flushed);
}

TEST_CASE("a queue that admits nothing for now does not end before a stop's leftovers are in") {
  namespace scheduler = seda::scheduler;
  scheduler::Edge edge;
  edge.queue = std::make_shared<scheduler::Queue>(scheduler::Queue::Setup{
      .options = {}, .layout = scheduler::EventLayout::of<int>(false), .limits_admission = true});
  edge.queue->intake().set_admission_limit(0);
  scheduler::Stopwatch blocked;
  scheduler::Outbox leftovers{edge, blocked};
  leftovers.set_pace(scheduler::Pace::unhurried);
  seda::detail::WriterOf<int>{leftovers}.put(1, 0);
  leftovers.flush();
  edge.queue->close_edge();
  CHECK_FALSE(edge.queue->finish());
  CHECK(edge.queue->status().waiting.events == 1);
}

TEST_CASE("a dedicated worker that returns while its queue is being failed keeps the order") {
  seda::Graph graph;
  Gate gate;
  std::vector<int> handled;
  const Plain handler = [&](const int& event, const std::stop_token&) {
    event == 1 ? gate.pass() : handled.push_back(event);
    return event;
  };
  const auto stage = graph.stage("stage", count_to(graph, 100), seda::dedicated, handler,
                                 {.queue = {.capacity = 100}, .timeout = 20ms});
  graph.ignore(stage);
  const auto stall = [&](const seda::Failure<int>& failure) {
    if (failure.event == 2) {
      gate.open();
      std::this_thread::sleep_for(50ms);  // So that the rest of that run is taken back.
    }
  };
  graph.sink("failed", stage.failed(), seda::serial, stall, {.queue = {.capacity = 1}});
  run(std::move(graph), {.shutdown_timeout = 10ms, .log = Log::discarded().log});
  CHECK(handled == sorted(handled));
}

TEST_CASE("a timeout fires its token even if there is no thread to be had") {
  Gate gate;
  const Plain handler = [&](const int& event, const std::stop_token& stop) {
    gate.pass();
    wait_until([&] { return event == 1 || stop.stop_requested(); });
    return event;
  };
  Rig rig{2, seda::serial, handler, {}};
  gate.await_arrivals(1);
  const NoMoreThreads none;
  rig.pipeline->tune("stage", {.timeout = 1ms});
  gate.open();
  CHECK(rig.end().timed_out == 1);
}

TEST_CASE("a stage gives up if its last worker is stuck and no memory is left for another") {
  Gate gate;
  const Plain handler = [&](const int& event, const std::stop_token&) {
    return gate.pass(), event;
  };
  Rig rig{3, seda::parallel, handler, {.workers = 1, .timeout = 1h}, 10ms};
  gate.await_arrivals(1);
  std::vector<char> ballast;  // So that the quarter that is left has room for the heir.
  ballast.reserve(std::size_t{1} << 28);
  const DataLimit limit{data_bytes() / 4 * 5};
  rig.pipeline->tune("stage", {.timeout = 1ms});
  const seda::StageReport stage = rig.end();
  CHECK(stage.timed_out == 1);
  CHECK(stage.failed == 3);
  gate.open();
}

TEST_CASE("stacks leave a quarter of a limit on memory to the heap") {
  const Sandbox root;
  const auto fitting_beside = [&](rlim_t bytes) {
    root.write("proc/self/status", std::format("VmData: {} kB\n", bytes / 1024));
    return seda::scheduler::threads_that_fit(".");
  };
  constexpr rlim_t limit = rlim_t{1} << 50;
  const DataLimit capped{limit};
  CHECK(fitting_beside(limit / 2) > 0);
  CHECK(fitting_beside((limit / 4 * 3) - 1024) == 0);
  CHECK(fitting_beside(limit) == 0);
}

}  // namespace test
