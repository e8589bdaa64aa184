// What a program would otherwise do with Boost.Asio.

#include <algorithm>
#include <array>
#include <boost/asio/detached.hpp>
#include <boost/asio/strand.hpp>
#include <boost/asio/thread_pool.hpp>
#include <format>
#include <seda/asio.hpp>

#include "harness.hpp"
#include "workloads.hpp"

namespace bench {
namespace {

namespace asio = boost::asio;
using namespace std::chrono_literals;

// Races seda against Asio pools of one thread and of one for each core. Each measures a rate.
void against_pools(std::string_view what, const std::function<double()>& ours,
                   const std::function<double(std::size_t threads)>& theirs, double target) {
  const std::vector<Contender> contenders{
      {"Asio, 1 thread", [&] { return theirs(1); }},
      {std::format("Asio, {} threads", core_count()), [&] { return theirs(core_count()); }},
      {"seda", ours}};
  const std::vector<double> rates = race(contenders);
  for (std::size_t i = 0; i < rates.size(); ++i) {
    print_figure(std::format("{}: {}", what, contenders[i].name), rates[i] / 1e6, "M/s");
  }
  print_at_least(std::format("{}: seda / Asio", what), rates[2] / std::max(rates[0], rates[1]),
                 target, "x");
}

asio::awaitable<void> wait_a_second() {
  asio::steady_timer timer{co_await asio::this_coro::executor, 1s};
  co_await timer.async_wait(asio::use_awaitable);
}

// Each task marks a byte of its own.
template <class Post, class Wait>
double tasks_per_second(std::size_t senders, Post post, Wait wait) {
  std::vector<char> done(2'000'000);
  const std::size_t share = done.size() / senders;
  const double seconds = seconds_of([&] {
    std::vector<std::jthread> threads(senders);
    for (std::size_t sender = 0; sender < senders; ++sender) {
      threads[sender] = std::jthread{[&, first = sender * share] {
        for (char& mark : std::span{done}.subspan(first, share)) {
          post([&mark] { ++mark; });
        }
      }};
    }
    threads.clear();
    wait();
  });
  verify(std::ranges::count(done, 1) == std::ssize(done), "each task ran once");
  return static_cast<double>(done.size()) / seconds;
}

// The end of the keyed relay, which checks the order of each key.
class KeyedSum {
 public:
  static constexpr std::uint64_t keys = 100;

  struct Event {
    std::uint64_t key;
    std::uint64_t value;
  };

  static Event make(std::uint64_t number) {
    return {(number * 2654435761 >> 8) % keys, number + 1};
  }
  static Event step(Event event) { return {event.key, 3 * event.value}; }

  void operator()(Event event) {
    sum_ += std::exchange(last_.at(event.key), event.value) < event.value ? event.value : 0;
  }

  void verify_for(std::uint64_t events) const {
    verify(sum_ == 27 * (events * (events + 1) / 2), "each key kept its order");
  }

 private:
  std::array<std::uint64_t, keys> last_{};
  std::uint64_t sum_ = 0;
};

double keyed_by_seda() {
  constexpr std::uint64_t events = 10'000'000;
  seda::Graph graph;
  seda::Stream<KeyedSum::Event> stream = graph.source<KeyedSum::Event>("source", [](auto& emit) {
    for (std::uint64_t i = 0; i < events; ++i) {
      emit(KeyedSum::make(i));
    }
  });
  for (const char* name : {"first", "second", "third"}) {
    stream = graph.stage(name, stream, seda::keyed(&KeyedSum::Event::key), KeyedSum::step);
  }
  KeyedSum sum;
  graph.sink("sum", stream, seda::serial, std::ref(sum));
  const double seconds = seconds_of([&] { seda::Pipeline{std::move(graph)}.wait(); });
  sum.verify_for(events);
  return events / seconds;
}

// One pool for all the stages, which is the faster way.
double keyed_by_strands(std::size_t threads) {
  constexpr std::uint64_t events = 1'000'000;
  asio::thread_pool pool{threads};
  std::vector<asio::strand<asio::thread_pool::executor_type>> strands;
  std::generate_n(std::back_inserter(strands), (3 * KeyedSum::keys) + 1,
                  [&] { return asio::make_strand(pool); });
  KeyedSum sum;
  const auto pass = [&](const auto& self, std::size_t stage, KeyedSum::Event event) -> void {
    if (stage == 3) {
      asio::post(strands.back(), [&sum, event] { sum(event); });
    } else {
      asio::post(strands[(stage * KeyedSum::keys) + event.key],
                 [&self, stage, event] { self(self, stage + 1, KeyedSum::step(event)); });
    }
  };
  const double seconds = seconds_of([&] {
    for (std::uint64_t i = 0; i < events; ++i) {
      pass(pass, 0, KeyedSum::make(i));
    }
    pool.join();
  });
  sum.verify_for(events);
  return events / seconds;
}

// One request at a time.
double replies_per_second(const std::function<std::future<int>(int)>& ask) {
  constexpr int requests = 50'000;
  return requests / seconds_of([&] {
           for (int i = 0; i < requests; ++i) {
             verify(ask(i).get() == i + 1, "each request gets its reply");
           }
         });
}

}  // namespace

void awaiting() {
  constexpr int in_flight = 10'000;
  constexpr int waits = 10 * in_flight;
  const auto plain = [] {
    asio::io_context context{1};
    int begun = 0;
    const auto loop = [&]() -> asio::awaitable<void> {
      while (begun++ < waits) {
        co_await wait_a_second();
      }
    };
    for (int i = 0; i < in_flight; ++i) {
      asio::co_spawn(context, loop, asio::detached);
    }
    return waits / seconds_of([&] { context.run(); });
  };
  std::size_t threads = 0;
  const auto ours = [&] {
    seda::Graph graph;
    const auto events = graph.source<int>("source", [](auto& emit) {
      for (int i = 0; i < waits; ++i) {
        emit(i);
      }
    });
    graph.sink("wait", events, seda::parallel, seda::async([](int) { return wait_a_second(); }));
    seda::Pipeline pipeline{std::move(graph)};
    while (!pipeline.wait_for(100ms)) {
      threads = std::max(threads, pipeline.report().stage("wait").threads);
    }
    const seda::Report report = pipeline.report();
    verify(report.stage("wait").completed == waits, "every wait completes");
    return waits / seda::to_seconds(report.elapsed);
  };
  const std::vector<double> rates = race({{"Asio", plain}, {"seda", ours}});
  print_figure("Asio", rates[0], "/s");
  print_figure("seda, growing from one in flight", rates[1], "/s");
  print_at_least("seda / Asio", rates[1] / rates[0], 0.9, "x");
  print_at_most("the stage's threads", static_cast<double>(threads),
                static_cast<double>(core_count()), "");
}

void post() {
  for (const std::size_t senders : {1U, 8U}) {
    const auto ours = [senders] {
      const seda::Executor pool{"pool"};
      return tasks_per_second(
          senders, [&](auto task) { pool.post(task); }, [&] { pool.wait_idle(); });
    };
    const auto theirs = [senders](std::size_t threads) {
      asio::thread_pool pool{threads};
      return tasks_per_second(
          senders, [&](auto task) { asio::post(pool, task); }, [&] { pool.join(); });
    };
    against_pools(std::format("from {}", senders), ours, theirs, 2);
  }
}

void keyed() { against_pools("100 keys", keyed_by_seda, keyed_by_strands, 2); }

void ask() {
  const auto through_graph = [] {
    seda::Graph graph;
    const auto input = graph.input<int>("input");
    const auto service = graph.service(
        input, graph.stage("add", input, seda::parallel, [](int n) { return n + 1; }));
    const seda::Pipeline pipeline{std::move(graph)};
    return replies_per_second([&](int n) { return service.ask(n); });
  };
  const auto through_executor = [] {
    const seda::Executor pool{"pool"};
    return replies_per_second([&](int n) { return pool.submit([n] { return n + 1; }); });
  };
  const auto theirs = [](std::size_t threads) {
    asio::thread_pool pool{threads};
    return replies_per_second([&](int n) {
      std::packaged_task task{[n] { return n + 1; }};
      auto reply = task.get_future();
      asio::post(pool, [held = std::move(task)]() mutable { held(); });
      return reply;
    });
  };
  against_pools("ask", through_graph, theirs, 1);
  against_pools("submit", through_executor, theirs, 1);
}

}  // namespace bench
