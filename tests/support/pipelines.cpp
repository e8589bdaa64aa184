#include "pipelines.hpp"

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <numeric>
#include <thread>

namespace test {

void wait_until(const std::function<bool()>& condition) {
  for (auto pause = 10us; !condition();
       pause = std::min<std::chrono::microseconds>(2 * pause, 1ms)) {
    std::this_thread::sleep_for(pause);
  }
}

seda::Report accounted(seda::Report report) {
  CHECK(report.ended);
  for (const seda::StageReport& stage : report.stages) {
    INFO("stage ", stage.name);
    CHECK(stage.held == 0);
    CHECK(stage.queued == 0);
    CHECK(stage.received ==
          stage.completed + stage.failed + stage.dropped + stage.abandoned + stage.deferred);
  }
  return report;
}

seda::Report run(seda::Graph graph, seda::PipelineOptions options) {
  return accounted(seda::Pipeline{std::move(graph), std::move(options)}.wait());
}

std::vector<int> range(int first, int last) {
  std::vector<int> values(static_cast<std::size_t>(last - first + 1));
  std::ranges::iota(values, first);
  return values;
}

std::vector<int> sorted(std::vector<int> values) {
  std::ranges::sort(values);
  return values;
}

seda::Stage<int, int> count_to(seda::Graph& graph, int last, std::string name) {
  return graph.source<int>(std::move(name), [last](auto& emit, std::stop_token stop) {
    for (int n = 1; n <= last && !stop.stop_requested(); ++n) {
      emit(n);
    }
  });
}

int threads_named(const std::string& name) {
  int count = 0;
  for (const auto& task : std::filesystem::directory_iterator{"/proc/self/task"}) {
    std::string found;
    std::ifstream file{task.path() / "comm"};
    count += std::getline(file, found) && found == name ? 1 : 0;
  }
  return count;
}

OneCpu::OneCpu() {
  REQUIRE(::sched_getaffinity(0, sizeof previous_, &previous_) == 0);
  cpu_set_t one{};
  CPU_SET(static_cast<std::size_t>(::sched_getcpu()), &one);
  REQUIRE(::sched_setaffinity(0, sizeof one, &one) == 0);
}

OneCpu::~OneCpu() { ::sched_setaffinity(0, sizeof previous_, &previous_); }

seda::PipelineOptions Log::options() {
  return {.log = [this](std::string_view line) { lines_(std::string{line}); }};
}

std::string Log::text() {
  std::string text;
  for (const std::string& line : lines_.values()) {
    text.append(line).push_back('\n');
  }
  return text;
}

bool contains(std::string_view text, std::string_view part) { return text.contains(part); }

}  // namespace test
