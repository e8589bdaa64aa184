#include "dice.hpp"
#include "plan.hpp"

namespace property {
namespace {

// Resizes its pool at every tick.
class Restless final : public seda::Controller {
 public:
  explicit Restless(Dice dice) : dice_{dice} {}
  seda::Decision decide(const seda::Sample&) override { return {dice_.between(1, 5), "a whim"}; }

 private:
  Dice dice_;
};

seda::Workers draw_workers(Dice& dice) {
  const std::size_t least = dice.between(1, 3);
  return {least, least + dice.below(3)};
}

seda::Duration draw_timeout(Dice& dice) { return 1ms + dice.up_to(10ms); }

std::vector<Output> draw_inputs(Dice& dice, const std::vector<Node>& earlier) {
  std::vector<Output> inputs;
  for (auto count = dice.pick<std::size_t>({1, 1, 1, 2, 3}); count > 0; --count) {
    const Node& node = dice.one_in(2) ? earlier.back() : earlier[dice.below(earlier.size())];
    const Output output{node.index, node.role != Role::input && dice.one_in(4)};
    if (std::ranges::count(inputs, output) == 0) {
      inputs.push_back(output);
    }
  }
  return inputs;
}

seda::QueueOptions draw_queue(Dice& dice) {
  using enum seda::WhenFull;
  return {.capacity = dice.pick<std::size_t>({1, 2, 3, 7, 33, 100, 4096}),
          .max_bytes = dice.one_in(4) ? dice.between(1, 2000) : seda::QueueOptions{}.max_bytes,
          .when_full = dice.one_in(3) ? dice.pick({reject, drop_newest, drop_oldest}) : block};
}

void draw_pool(Dice& dice, Node& node) {
  node.all_bounds = node.options.workers = node.has_one_worker() ? 1 : draw_workers(dice);
  if (dice.one_in(2)) {
    node.options.idle_timeout = 1us + dice.up_to(2ms);
  }
  if (dice.one_in(2)) {
    node.options.controller = [own = Dice{dice.roll()}] { return std::make_unique<Restless>(own); };
  }
}

void draw_policies(Dice& dice, Node& node) {
  seda::StageOptions& options = node.options;
  if (dice.one_in(4)) {
    options.timeout = draw_timeout(dice);
    options.max_stuck = dice.pick<std::size_t>({1, 2, 128});
  }
  if (dice.one_in(4)) {
    options.retry = {.attempts = dice.pick({1U, 2U, 3U}), .backoff = dice.up_to(1ms)};
  }
  if (dice.one_in(6)) {
    options.breaker = {dice.pick({1U, 2U, 3U}), 1us + dice.up_to(2ms),
                       dice.pick({seda::WhenOpen::wait, seda::WhenOpen::reject})};
  }
  if (node.form == Form::batched && dice.one_in(2)) {
    options.batch = {dice.between(1, std::min<std::size_t>(options.queue.capacity, 40)),
                     dice.up_to(300us)};
  } else if (dice.one_in(20)) {
    options.latency_target = 1us + dice.up_to(2ms);
  }
}

// What costs a tick of the supervisor must be rare, and each hang needs something that ends it.
Odds draw_odds(Dice& dice, const Node& node, Ending ending) {
  const auto sometimes = [&](std::size_t odds, bool allowed) {
    return allowed && dice.one_in(odds) ? 1 + (node.traffic / dice.between(1, 3)) : 0;
  };
  const bool errors_are_slow = node.options.retry || node.options.breaker;
  const bool times_out = node.options.timeout.has_value();
  const bool token_fires =
      ending == Ending::deadline || (ending == Ending::abandon && !node.follows_failures);
  return {
      .error = errors_are_slow ? sometimes(1, true) : dice.pick<std::size_t>({0, 0, 4, 50}),
      .stall = sometimes(3, true),
      .hang_until_token = sometimes(times_out ? 2 : 6, times_out || token_fires),
      .hang_until_latch = sometimes(times_out ? 4 : 8, times_out || ending == Ending::deadline)};
}

void draw_origin(Dice& dice, Node& node, bool roomy) {
  node.role = dice.pick({Role::source, Role::input});
  node.traffic = dice.below(roomy ? 1500 : dice.pick<std::size_t>({4, 40, 200, 600}));
  node.senders = node.role == Role::input ? dice.between(1, 3) : 1;
  if (node.role == Role::source) {
    using enum Receipts;
    node.receipts = dice.pick({none, none, plain, resumable, resumable});
  }
}

void draw_stage(Dice& dice, Node& node, const std::vector<Node>& earlier, bool roomy) {
  using enum Mode;
  node.inputs = draw_inputs(dice, earlier);
  for (const Output input : node.inputs) {
    node.traffic += earlier[input.node].traffic;
    node.follows_failures |= input.failed || earlier[input.node].follows_failures;
  }
  node.mode = dice.pick({serial, serial, dedicated, serial_priority, parallel, parallel, ordered,
                         ordered, keyed, keyed, priority});
  node.form = dice.pick({Form::returning, Form::emitting, Form::batched});
  node.per_worker = node.form != Form::returning && dice.one_in(3);
  node.options.pure = dice.one_in(2);
  draw_pool(dice, node);
  if (roomy) {
    node.options.queue.capacity = dice.pick<std::size_t>({100, 4096});
  } else {
    node.options.queue = draw_queue(dice);
    draw_policies(dice, node);
  }
}

seda::StageTuning draw_tuning(Dice& dice, Node& node) {
  seda::StageTuning tuning{.weight = dice.pick({0.1, 1.0, 10.0}),
                           .rate = dice.one_in(5) ? 50'000 : seda::no_rate_limit};
  if (!node.has_one_worker()) {
    const seda::Workers bounds = draw_workers(dice);
    tuning.workers = bounds;
    node.all_bounds = {std::min(node.all_bounds.min, bounds.min),
                       std::max(node.all_bounds.max, bounds.max)};
  }
  if (node.options.timeout) {
    tuning.timeout = draw_timeout(dice);
  }
  return tuning;
}

Step draw_step(Dice& dice, std::vector<Node>& nodes) {
  constexpr auto time_to_get_stuck = 200ms;
  Node& node = nodes[dice.below(nodes.size())];
  if (node.odds.hang_until_latch != 0 && dice.one_in(2)) {
    return {dice.up_to(time_to_get_stuck), Step::Kind::open_latch};
  }
  const auto pause = dice.up_to(dice.pick({100us, 1000us, 1000us, 12'000us}));
  if (node.role == Role::stage && !dice.one_in(3)) {
    return {pause, Step::Kind::tune, node.index, draw_tuning(dice, node)};
  }
  return {pause, Step::Kind::report};
}

// A stop defers and overtakes only behind an event that has taken 100 ms. So one stage holds some
// of its first events for longer than that, while the others queue up or get past.
void slow_down_the_stop(Dice& dice, Plan& plan, std::size_t origins) {
  if (!dice.one_in(4)) {
    Node& origin = plan.nodes.front();
    origin.role = Role::source;
    origin.receipts = Receipts::resumable;
  }
  Node& slow = plan.nodes[dice.one_in(2) ? origins : dice.between(origins, plan.nodes.size() - 1)];
  slow.odds.hang_until_latch = dice.between(3, 20);
  if (!dice.one_in(plan.ending == Ending::abandon ? 4 : 2)) {
    constexpr std::size_t most_workers = 5;  // No tuning has more.
    slow.mode = Mode::ordered;
    slow.options.workers = most_workers;
    slow.all_bounds = {1, most_workers};
  }
  plan.steps.push_back({10ms, Step::Kind::report});
  plan.latch_opens_after = 110ms + dice.up_to(40ms);
}

}  // namespace

Plan draw_plan(std::uint64_t seed) {
  using enum Ending;
  Dice dice{seed, 0};
  Plan plan{.seed = seed, .ending = dice.pick({wait, wait, drain, drain, abandon, deadline})};
  if (plan.ending == deadline) {
    plan.stop_timeout = dice.up_to(dice.pick({100us, 3000us, 30'000us}));
  }
  // Runs grow long, and so can be held hostage, only where nothing else gets in the way.
  const bool roomy = dice.one_in(5);
  const auto origins = dice.pick<std::size_t>({1, 1, 2});
  const std::size_t count = dice.between(origins + 1, roomy ? 4 : most_nodes);
  for (std::size_t index = 0; index < count; ++index) {
    Node node{.index = index, .name = std::string(1, static_cast<char>('a' + index))};
    index < origins ? draw_origin(dice, node, roomy) : draw_stage(dice, node, plan.nodes, roomy);
    node.odds = node.role == Role::input ? Odds{} : draw_odds(dice, node, plan.ending);
    if (plan.ending == wait && node.role != Role::input && node.emits_freely() &&
        (roomy || dice.one_in(4))) {
      node.standstill = 1 + dice.below(node.traffic + 1);
    }
    plan.nodes.push_back(std::move(node));
  }
  for (std::size_t steps = dice.below(8); steps > 0; --steps) {
    plan.steps.push_back(draw_step(dice, plan.nodes));
  }
  if ((plan.ending == drain || plan.ending == abandon) && !dice.one_in(3)) {
    slow_down_the_stop(dice, plan, origins);
  }
  plan.has_membarrier = !dice.one_in(8);
  return plan;
}

}  // namespace property
