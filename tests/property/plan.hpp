#pragma once

// A graph and all that is to happen to it, as plain data.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <seda/stages/options.hpp>
#include <string>
#include <vector>

namespace property {

using namespace std::chrono_literals;

constexpr std::size_t most_nodes = 8;
constexpr std::size_t key_count = 5;
constexpr std::size_t most_emits = 2;  // For one event.

enum class Role : std::uint8_t { source, input, stage };
enum class Mode : std::uint8_t {
  serial,
  dedicated,
  serial_priority,
  parallel,
  ordered,
  keyed,
  priority
};
enum class Form : std::uint8_t { returning, emitting, batched };

// What a source sends its events with.
enum class Receipts : std::uint8_t { none, plain, resumable };

enum class Ending : std::uint8_t {
  wait,      // For the end of the input.
  drain,     // A stop with all the time that it needs.
  abandon,   // No drain, but the readers of `failed` get all the time that they need.
  deadline,  // A stop with next to no time.
};

struct Output {
  std::size_t node = 0;
  bool failed = false;

  friend bool operator==(Output, Output) = default;
};

// One event in so many meets each. With 0, none does.
struct Odds {
  std::size_t error = 0;
  std::size_t stall = 0;
  std::size_t hang_until_token = 0;
  std::size_t hang_until_latch = 0;
};

struct Node {
  [[nodiscard]] bool reads(Output output) const { return std::ranges::count(inputs, output) > 0; }
  [[nodiscard]] bool has_one_worker() const { return mode <= Mode::serial_priority; }
  [[nodiscard]] bool drops() const {
    return options.queue.when_full == seda::WhenFull::drop_newest ||
           options.queue.when_full == seda::WhenFull::drop_oldest;
  }
  [[nodiscard]] bool rejects() const {
    return options.queue.when_full == seda::WhenFull::reject || options.latency_target ||
           (options.breaker && options.breaker->when_open == seda::WhenOpen::reject);
  }

  // Whether its work on an event must not be done again in the next run.
  [[nodiscard]] bool acts() const { return !options.pure || form == Form::batched; }

  // Until a stop. Stuck workers, which a timeout may leave, make the waiting events fail.
  [[nodiscard]] bool begins_every_event() const {
    return !drops() && !rejects() && !options.timeout;
  }

  // Whether nothing but a full queue can hold back or discard what it has emitted.
  [[nodiscard]] bool emits_freely() const { return mode != Mode::ordered && !options.timeout; }

  std::size_t index = 0;
  std::string name{};
  Role role = Role::stage;
  std::size_t traffic = 0;  // The events of a source or an input. For a stage, an estimate.
  std::size_t senders = 1;  // The threads that share an input's traffic.
  Receipts receipts = Receipts::none;

  std::vector<Output> inputs{};
  bool follows_failures = false;  // A `failed` output leads to it.
  Mode mode = Mode::dedicated;
  Form form = Form::emitting;
  bool per_worker = false;
  seda::StageOptions options{};
  seda::Workers all_bounds = 1;  // The lowest minimum and the highest maximum, through all tunings.

  Odds odds{};
  std::size_t standstill = 0;  // At this event, from 1, it waits for those that it could hold up.
};

// What the host does while the graph runs.
struct Step {
  enum class Kind : std::uint8_t { report, tune, open_latch };

  std::chrono::microseconds pause{};  // Before it.
  Kind kind = Kind::report;
  std::size_t node = 0;
  seda::StageTuning tuning{};
};

struct Plan {
  [[nodiscard]] bool has_reader(Output output) const {
    return std::ranges::any_of(nodes, [&](const Node& node) { return node.reads(output); });
  }

  [[nodiscard]] bool may_defer() const {
    return ending != Ending::wait &&
           std::ranges::contains(nodes, Receipts::resumable, &Node::receipts);
  }

  std::uint64_t seed = 0;
  std::vector<Node> nodes{};  // Each after those that it reads.
  std::vector<Step> steps{};
  Ending ending = Ending::wait;
  std::chrono::microseconds stop_timeout = 1h;
  std::optional<std::chrono::microseconds> latch_opens_after{};  // From the start of the stop.
  bool has_membarrier = true;
};

Plan draw_plan(std::uint64_t seed);
std::string describe(const Plan& plan);

}  // namespace property
