#include <fmt/core.h>

#include <random>
#include <thread>

#include "support/pipelines.hpp"

namespace test {
namespace {

// Counts the copies that are alive, so that a leak or a second destruction shows.
using Token = std::shared_ptr<int>;

struct Link {
  std::string from;
  std::string to;
};

// Draws a graph with every mode and policy, fan-in, fan-out, failures and stalls.
std::vector<Link> draw_graph(seda::Graph& graph, std::mt19937& random, const Token& token) {
  std::vector<seda::Stream<Token>> streams{
      graph.source<Token>("0", [token](auto& emit, std::stop_token stop) {
        for (int n = 0; n < 1500 && !stop.stop_requested(); ++n) {
          emit(token);
        }
      })};
  std::vector<Link> links;
  for (std::size_t id = 1; id <= 5; ++id) {
    const std::string name = fmt::format("{}", id);
    seda::Stream<Token> upstream;
    for (std::size_t from = 0; from < id; ++from) {
      if (from + 1 == id || random() % 4 == 0) {
        upstream.merge(streams[from]);
        links.push_back({fmt::format("{}", from), name});
      }
    }
    const auto mode = static_cast<seda::Mode>(random() % 4);
    const bool pooled = mode == seda::parallel || mode == seda::ordered;
    const seda::StageOptions options{
        .workers = pooled ? seda::Workers{1 + (random() % 3), 6} : 1,
        .idle_timeout = 1ms,
        .queue = {.capacity = std::size_t{1} << (random() % 12),
                  .when_full = static_cast<seda::WhenFull>(random() % 2 == 0 ? 0 : random() % 4)}};
    const auto handler =
        [calls = std::make_shared<std::atomic<unsigned>>(random())](const Token& event) {
          const unsigned call = ++*calls;
          if (call % 3001 == 0) {
            std::this_thread::sleep_for(15ms);
          }
          return call % 97 == 0 ? throw std::runtime_error{"drawn"} : event;
        };
    const auto stage = graph.stage(name, upstream, mode, handler, options);
    if (random() % 2 == 0) {
      graph.sink(name + " failed", stage.failed(), seda::serial, [](const seda::Failure<Token>&) {},
                 {.queue = {.capacity = 1 + (random() % 50)}});
    }
    streams.push_back(stage);
  }
  graph.ignore(streams.back());
  return links;
}

}  // namespace

TEST_CASE("random graphs account for every event, however they end" *
          doctest::test_suite("hand-off")) {
  for (unsigned seed = 1; seed <= 90; ++seed) {
    INFO("seed ", seed);
    std::mt19937 random{seed};
    const Token token = std::make_shared<int>();
    seda::Report report;
    std::vector<Link> links;
    {
      seda::Graph graph;
      links = draw_graph(graph, random, token);
      seda::Pipeline pipeline{std::move(graph), {.log = [](std::string_view) {}}};
      if (seed % 3 != 0) {
        pipeline.wait_for(random() % 5000 * 1us);
        seed % 3 == 1 ? pipeline.abandon(1min) : pipeline.request_stop(random() % 2000 * 1us);
      }
      report = accounted(pipeline.wait());
    }
    CHECK(token.use_count() == 1);
    if (seed % 3 == 2) {
      continue;  // Handlers that outlive a deadline may emit after the report is made.
    }
    std::map<std::string, std::uint64_t> sent_to;
    for (const auto& [from, to] : links) {
      sent_to[to] += report.stage(from).emitted;
    }
    for (const auto& [name, sent] : sent_to) {
      CHECK(report.stage(name).received == sent);
    }
    for (const seda::StageReport& reader : report.stages) {
      if (reader.name.ends_with(" failed")) {
        const seda::StageReport& stage = report.stage(reader.name.substr(0, 1));
        CHECK(reader.completed == stage.failed + stage.abandoned);
      }
    }
  }
}

}  // namespace test
