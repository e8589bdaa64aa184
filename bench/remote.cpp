// Edges on NATS JetStream, through a server of the benchmark's own on loopback.

#include <nats/nats.h>
#include <spawn.h>
#include <sys/wait.h>

#include <algorithm>
#include <csignal>
#include <filesystem>
#include <format>
#include <fstream>
#include <seda/nats/in.hpp>
#include <seda/nats/out.hpp>
#include <seda/seda.hpp>
#include <thread>

#include "harness.hpp"
#include "workloads.hpp"

namespace bench {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;
using seda::Record;

class Server {
 public:
  Server() {
    fs::create_directory(folder_);
    std::vector<std::string> words{
        SEDA_NATS_SERVER,   "-js",   "-a", "127.0.0.1", "-p", "-1", "-sd", folder_,
        "--ports_file_dir", folder_, "-l", "/dev/null"};
    std::vector<char*> arguments(words.size() + 1);
    std::ranges::transform(words, arguments.begin(), [](std::string& word) { return word.data(); });
    verify(::posix_spawn(&id_, arguments[0], nullptr, nullptr, arguments.data(), environ) == 0,
           "nats-server starts");
    std::string ports;
    for (int tries = 0; tries < 1000 && !ports.ends_with('}'); ++tries) {
      std::this_thread::sleep_for(10ms);
      std::ifstream{folder_ / std::format("nats-server_{}.ports", id_)} >> ports;
    }
    const std::size_t start = ports.find("nats://");
    url_ = ports.substr(start, ports.find('"', start) - start);
  }
  Server(const Server&) = delete;
  Server& operator=(const Server&) = delete;

  ~Server() {
    ::kill(id_, SIGKILL);
    ::waitpid(id_, nullptr, 0);
    std::error_code ignored;
    fs::remove_all(folder_, ignored);
  }

  [[nodiscard]] seda::nats::Edge edge() const { return {.url = url_, .stream = "jobs"}; }

 private:
  const fs::path folder_ = std::format("nats-{}", ::getpid());
  pid_t id_ = 0;
  std::string url_;
};

Record record_of_200_bytes(int number) {
  Record record;
  record.set("seq", 1'000'000 + number);
  record.set("message", std::string(172, 'x'));
  return record;
}

seda::Pipeline produce(const seda::nats::Edge& edge, int count) {
  seda::Graph graph;
  const auto records = graph.source<Record>("records", [count](auto& emit) {
    for (int i = 0; i < count; ++i) {
      emit(record_of_200_bytes(i));
    }
  });
  graph.sink("out", records, seda::serial, seda::batched(seda::nats::Out{edge}));
  return seda::Pipeline{std::move(graph)};
}

seda::Pipeline consume(const seda::nats::Edge& edge, std::function<void(const Record&)> handler,
                       const seda::StageOptions& options = {}) {
  seda::Graph graph;
  graph.sink("work", graph.source<Record>("in", seda::nats::In{{.edge = edge}}), seda::parallel,
             std::move(handler), options);
  return seda::Pipeline{std::move(graph)};
}

void await_count(const std::atomic<int>& done, int count) {
  while (done < count) {
    std::this_thread::sleep_for(1ms);
  }
}

// A connection of nats.c, with nothing of seda in between.
class Bare {
 public:
  Bare(const seda::nats::Edge& edge, int window) {
    jsOptions options{};
    jsOptions_Init(&options);
    options.PublishAsync.MaxPending = window;
    options.PublishAsync.StallWait = 60'000;
    verify(natsConnection_ConnectTo(&connection_, edge.url.c_str()) == NATS_OK &&
               natsConnection_JetStream(&jetstream_, connection_, &options) == NATS_OK,
           "it connects");
  }
  Bare(const Bare&) = delete;
  Bare& operator=(const Bare&) = delete;
  ~Bare() {
    jsCtx_Destroy(jetstream_);
    natsConnection_Destroy(connection_);
  }

  void publish(int count) {
    const std::string json = record_of_200_bytes(0).to_json();
    for (int i = 0; i < count; ++i) {
      js_PublishAsync(jetstream_, "jobs", json.data(), static_cast<int>(json.size()), nullptr);
    }
    js_PublishAsyncComplete(jetstream_, nullptr);
  }

  // It ends only once every message has been stored, and has come.
  void fetch(int count, int batch) {
    jsSubOptions options{};
    jsSubOptions_Init(&options);
    options.Stream = "jobs";
    options.Consumer = "seda";
    natsSubscription* subscription = nullptr;
    verify(js_PullSubscribe(&subscription, jetstream_, nullptr, "seda", nullptr, &options,
                            nullptr) == NATS_OK,
           "it subscribes");
    while (count > 0) {
      natsMsgList list{};
      verify(natsSubscription_Fetch(&list, subscription, std::min(batch, count), 10'000, nullptr) ==
                 NATS_OK,
             "messages come");
      for (natsMsg* message : std::span{list.Msgs, static_cast<std::size_t>(list.Count)}) {
        natsMsg_Ack(message, nullptr);
      }
      count -= list.Count;
      natsMsgList_Destroy(&list);
    }
    natsConnection_Flush(connection_);
    natsSubscription_Destroy(subscription);
  }

 private:
  natsConnection* connection_ = nullptr;
  jsCtx* jetstream_ = nullptr;
};

}  // namespace

void remote() {
  constexpr int count = 200'000;
  std::vector<Contender> contenders;
  for (const int window : {256, 4096}) {
    contenders.push_back({std::format("nats.c, {} at a time", window), [window] {
                            const Server server;
                            const seda::nats::In same_stream_and_consumer{{.edge = server.edge()}};
                            return count / seconds_of([&] {
                                     const std::jthread producer{
                                         [&] { Bare{server.edge(), window}.publish(count); }};
                                     Bare{server.edge(), window}.fetch(count, window);
                                   });
                          }});
  }
  contenders.push_back(
      {"seda", [] {
         const Server server;
         std::atomic<int> done = 0;
         return count / seconds_of([&] {
                  seda::Pipeline consumer = consume(server.edge(), [&](const Record&) { ++done; });
                  verify(produce(server.edge(), count).wait().ok(), "all are stored");
                  await_count(done, count);
                  verify(consumer.stop().stage("work").completed == count, "each comes once");
                });
       }});
  const std::vector<double> rates = race(contenders);
  for (std::size_t i = 0; i < rates.size(); ++i) {
    print_figure(contenders[i].name, rates[i], "/s");
  }
  print_at_least("seda / nats.c", rates[2] / std::max(rates[0], rates[1]), 0.8, "x");
}

void scale_out() {
  constexpr int count = 6000;
  const auto rate_with = [](int copies) {
    const Server server;
    produce(server.edge(), count).wait();
    std::atomic<int> done = 0;
    std::vector<seda::Pipeline> consumers;
    const double seconds = seconds_of([&] {
      std::generate_n(std::back_inserter(consumers), copies, [&] {
        const auto sleep = [&](const Record&) {
          std::this_thread::sleep_for(10ms);
          ++done;
        };
        return consume(server.edge(), sleep, {.workers = {1, 8}});
      });
      await_count(done, count);
    });
    consumers.clear();
    verify(done == count, "each comes once");
    return count / seconds;
  };
  const std::vector<double> rates =
      race({{"one", [&] { return rate_with(1); }}, {"three", [&] { return rate_with(3); }}});
  print_figure("one consumer of 8 workers that sleep 10 ms", rates[0], "/s");
  print_figure("three", rates[1], "/s");
  print_at_least("three / one", rates[1] / rates[0], 2.7, "x");
}

}  // namespace bench
