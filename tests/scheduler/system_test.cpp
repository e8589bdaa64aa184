#include <unistd.h>

#include <fstream>
#include <thread>

#include "seda/scheduler/os/cpu_count.hpp"
#include "seda/scheduler/os/memory.hpp"
#include "seda/scheduler/pool/time_meter.hpp"
#include "seda/scheduler/time/duration_histogram.hpp"
#include "support/files.hpp"
#include "support/pipelines.hpp"

namespace test {

using namespace seda::scheduler;

TEST_CASE("the CPU quota is read from cgroup v2") {
  const Sandbox root;
  root.write("proc/self/cgroup", "0::/outer/inner\n");
  root.write("sys/fs/cgroup/outer/inner/cpu.max", "max 100000\n");
  CHECK(cgroup_cpu_quota(".") == std::nullopt);
  root.write("sys/fs/cgroup/outer/inner/cpu.max", "150000 100000\n");
  CHECK(cgroup_cpu_quota(".") == 1.5);
  root.write("sys/fs/cgroup/outer/cpu.max", "50000 100000\n");
  CHECK(cgroup_cpu_quota(".") == 0.5);
}

TEST_CASE("the CPU quota is read from cgroup v1, also where a container hides the path") {
  const Sandbox root;
  root.write("proc/self/cgroup", "5:cpuset:/\n4:cpu,cpuacct:/hidden/group\n");
  root.write("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us", "100000\n");
  for (const auto& [quota, cores] : std::vector<std::pair<const char*, std::optional<double>>>{
           {"-1\n", std::nullopt}, {"50000\n", 0.5}, {"150000\n", 1.5}}) {
    root.write("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", quota);
    CHECK(cgroup_cpu_quota(".") == cores);
  }
}

TEST_CASE("memory is short by the machine's figure or by the cgroup's") {
  const Sandbox root;
  root.write("proc/meminfo", "MemTotal: 1000 kB\nMemFree: 1 kB\nMemAvailable: 500 kB\n");
  root.write("proc/self/status", "Name: test\nRssAnon: 95 kB\n");
  root.write("proc/self/cgroup", "0::/group\n");
  root.write("sys/fs/cgroup/group/memory.max", "max\n");
  CHECK_FALSE(memory_is_short("."));
  SUBCASE("machine") { root.write("proc/meminfo", "MemTotal: 1000 kB\nMemAvailable: 40 kB\n"); }
  SUBCASE("cgroup") { root.write("sys/fs/cgroup/group/memory.max", "102400\n"); }
  CHECK(memory_is_short("."));
}

TEST_CASE("the affinity mask bounds the usable cores") {
  const auto within_quota = [](double cores) {
    return std::min(cores, cgroup_cpu_quota().value_or(cores));
  };
  cpu_set_t mask{};
  REQUIRE(::sched_getaffinity(0, sizeof mask, &mask) == 0);
  CHECK(usable_cores() == within_quota(CPU_COUNT(&mask)));
  const OneCpu pinned;
  CHECK(usable_cores() == within_quota(1));
}

TEST_CASE("a thread's time is split by what it was doing") {
  // A new thread, since the kernel counts waits for a CPU from the birth of one.
  std::thread{[] {
    TimeMeter meter;
    TimeMeter::Member member{meter};
    const auto split_after = [&](const auto& activity) {
      meter.read(seda::Clock::now());
      activity();
      return meter.read(seda::Clock::now());
    };
    const auto sleep = [] { std::this_thread::sleep_for(50ms); };

    const TimeSplit burning = split_after([] {
      const ThreadProbe probe;
      for (const auto until = probe.cpu_time() + 50ms; probe.cpu_time() < until;) {
      }
    });
    CHECK(burning.on_cpu >= 45ms);
    CHECK(split_after(sleep).blocked >= 30ms);

    const TimeSplit held_up = split_after([&] {
      const Stopwatch::Lap lap{member.downstream()};
      sleep();
    });
    CHECK(held_up.downstream >= 50ms);

    member.end_work(seda::Clock::now());
    const TimeSplit resting = split_after(sleep);
    CHECK(resting.idle >= 50ms);
    CHECK(resting.blocked == 0ms);
  }}.join();
}

TEST_CASE("threads that crowd one CPU are waiting for it, with or without schedstat") {
  const Sandbox sandbox;
  const OneCpu pinned;
  for (const std::string tasks : {"/proc/self/task", "tasks"}) {
    TimeMeter meter{tasks};
    std::atomic<int> started = 0;
    std::vector<std::jthread> crowd(8);
    for (std::jthread& thread : crowd) {
      thread = std::jthread{[&](std::stop_token stop) {
        const std::string id = std::to_string(::gettid());
        std::filesystem::create_directories("tasks/" + id);
        std::ofstream{"tasks/" + id + "/stat"} << std::ifstream{"/proc/thread-self/stat"}.rdbuf();
        const TimeMeter::Member member{meter};
        ++started;
        while (!stop.stop_requested()) {
        }
      }};
    }
    wait_until([&] { return started == 8; });
    meter.read(seda::Clock::now());
    seda::Duration awaiting{};
    seda::Duration blocked{};
    wait_until([&] {
      std::this_thread::sleep_for(10ms);
      const TimeSplit split = meter.read(seda::Clock::now());
      awaiting += split.awaiting_cpu;
      blocked += split.blocked;
      return awaiting + blocked > 2s;
    });
    CHECK(blocked < awaiting / 4);
  }
}

TEST_CASE("a wait for a CPU counts once, whenever the kernel credits it") {
  WaitGauge gauge;
  CHECK(gauge.share({.off_cpu = 10ms, .run_queue = 0ms, .starved = true}) == 1);
  CHECK(gauge.share({.off_cpu = 10ms, .run_queue = 15ms, .starved = false}) == 0.5);
  CHECK(gauge.share({.off_cpu = 10ms, .run_queue = 0ms, .starved = false}) == 0);
  CHECK(gauge.share({.off_cpu = 10ms, .run_queue = 15ms, .starved = false}) == 1);
  CHECK(gauge.share({.off_cpu = 10ms, .run_queue = 5ms, .starved = false}) == 1);
}

TEST_CASE("quantiles are within a bin of the truth") {
  DurationHistogram histogram;
  CHECK(histogram.quantile(0.5) == 0s);
  histogram.add(1ms, 98);
  histogram.add(2s, 2);
  CHECK(seda::to_seconds(histogram.quantile(0.5)) / 0.001 == doctest::Approx(1).epsilon(0.06));
  CHECK(seda::to_seconds(histogram.quantile(0.99)) / 2 == doctest::Approx(1).epsilon(0.06));
}

}  // namespace test
