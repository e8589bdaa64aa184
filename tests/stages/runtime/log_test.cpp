#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <format>

#include "seda/stages/detail/log_thread.hpp"
#include "support/pipelines.hpp"

namespace test {

TEST_CASE("a log that blocks holds up neither a failing stage nor the end") {
  Gate gate;
  seda::Graph graph;
  graph.sink("sink", count_to(graph, 100), seda::serial, [](int) { throw 1; });
  seda::Pipeline pipeline{std::move(graph), {.log = [&](std::string_view) { gate.pass(); }}};
  CHECK(accounted(pipeline.wait()).stage("sink").failed == 100);
  gate.open();
}

TEST_CASE("a full pipe on standard error does not hold up the destructor") {
  std::array<int, 2> ends{};
  REQUIRE(::pipe(ends.data()) == 0);
  const std::string filling(static_cast<std::size_t>(::fcntl(ends[1], F_GETPIPE_SZ)), 'x');
  REQUIRE(::write(ends[1], filling.data(), filling.size()) == std::ssize(filling));
  const pid_t child = ::fork();
  if (child == 0) {
    ::dup2(ends[1], STDERR_FILENO);
    seda::Graph graph;
    graph.sink("sink", count_to(graph, 1), seda::serial, [](int) { throw 1; });
    const seda::Report report = seda::Pipeline{std::move(graph)}.wait();
    ::_exit(report.stage("sink").failed == 1 ? 0 : 1);
  }
  int status = -1;
  ::waitpid(child, &status, 0);
  CHECK(status == 0);
  std::ranges::for_each(ends, ::close);
}

TEST_CASE("lines that a blocked log has no room for are counted, in their place") {
  constexpr std::size_t capacity = seda::detail::LogThread::capacity;
  Gate gate;
  Collector<std::string> lines;
  seda::detail::LogThread thread{[&](std::string_view line) { lines(std::string{line}); }};
  thread.post([&] { gate.pass(); });
  gate.await_arrivals(1);
  for (std::size_t number = 1; number <= capacity + 7; ++number) {
    thread.post([&lines, number] { lines(std::format("{}", number)); });
  }
  CHECK_FALSE(thread.flush({}));
  gate.open();
  lines.await(1);
  thread.post([&] { lines("later"); });
  REQUIRE(thread.flush(seda::Duration::max()));
  const std::vector<std::string> written = lines.values();
  REQUIRE(written.size() == capacity + 2);
  CHECK(written[capacity - 1] == std::format("{}", capacity));
  CHECK(written[capacity] == "7 lines of this log dropped, since it was not being read");
  CHECK(written.back() == "later");
}

}  // namespace test
