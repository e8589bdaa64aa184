#include "stage_options.hpp"

#include <algorithm>
#include <format>

#include "schema_parts.hpp"
#include "seda/controller/adaptive.hpp"
#include "seda/controller/classic.hpp"
#include "seda/stages/detail/joined.hpp"

namespace seda::config {
namespace {

constexpr auto most_workers = static_cast<std::int64_t>(Workers::limit);

struct Bounds {
  std::size_t min = 1;
  std::optional<std::size_t> max{};
  bool dedicated = false;
};

std::size_t get_count(const Settings& settings, std::string_view name) {
  return static_cast<std::size_t>(settings.get<std::int64_t>(name));
}

// Reads a number, or a mapping with `min` and `max`.
Kind bounds_kind(const std::string& name, std::int64_t limit, std::size_t usual_max,
                 const std::string& about_max, const std::vector<std::string>& words) {
  const auto members = std::make_shared<Options>(Options{
      {"min", kind::integer(1, limit), "1", "It never shrinks below this."},
      {"max", kind::integer(1, limit), std::to_string(usual_max), about_max},
  });
  const std::string choices = joined(words, ", ");
  const auto parse = [=](const Node& node) -> Bounds {
    if (node.is_map()) {
      const Settings settings = Settings::read(node, *members, "'" + name + "'");
      const std::size_t min = get_count(settings, "min");
      const std::size_t max = get_count(settings, "max");
      if (min > max && settings.given("max")) {
        settings.reject("min", std::format("{}: min ({}) is above max ({})", name, min, max));
      }
      return {min, settings.given("max") ? std::optional{max} : std::nullopt};
    }
    if (std::ranges::count(words, node.text) > 0) {
      return {.dedicated = node.text == "dedicated"};
    }
    if (node.text.find_first_of("0123456789") == std::string::npos) {
      node.reject_as_not(choices + ", a number, or {min: 2, max: 32}");
    }
    const auto fixed = static_cast<std::size_t>(parse_integer(node, 1, limit));
    return {fixed, fixed};
  };
  return {choices + ", integer or mapping",
          schema::any_of({schema::one_word_of(words), kind::integer(1, limit).schema,
                          schema::object(*members)}),
          parse, members};
}

Kind controller_kind() {
  const Kind name = kind::choice({"adaptive", "queue_depth", "hill_climbing"});
  Kind result = kind::group({
      {"type", name, Option::required, "The controller."},
      {"threshold", kind::integer(0), "100", "For `queue_depth`: it grows while more events wait."},
      {"interval", kind::duration(Zero::refused), "1s", "For `queue_depth`: how often it looks."},
  });
  result.name += " or name";
  result.schema = schema::any_of({name.schema, result.schema});
  result.parse = [group = result.parse](const Node& node) {
    Node map = node;
    if (node.is_scalar()) {  // A name is short for {type: NAME}.
      map.shape = Node::Shape::map;
      map.children.push_back(node);
      map.children.front().key = "type";
    }
    const auto settings = std::any_cast<Settings>(group(map));
    const auto& type = settings.get<std::string>("type");
    if (type == "queue_depth") {
      return queue_depth({get_count(settings, "threshold"), settings.get<Duration>("interval")});
    }
    for (const char* option : {"threshold", "interval"}) {
      if (settings.given(option)) {
        settings.reject(option, std::format("only 'queue_depth' takes '{}'", option));
      }
    }
    return type == "adaptive" ? adaptive() : hill_climbing();
  };
  return result;
}

Kind queue_kind() {
  return kind::group({
      {"capacity", kind::integer(1, QueueOptions::capacity_limit), "4096",
       "How many events can wait. 256 with child processes."},
      {"max_bytes", kind::size(QueueOptions::max_bytes_limit), "64MiB",
       "How many bytes can wait. A larger event passes alone."},
      {"when_full", kind::choice_of<WhenFull>({"block", "reject", "drop_newest", "drop_oldest"}),
       "block", "Whether the sender waits, the event goes to `failed`, or an event is dropped."},
  });
}

Kind breaker_kind() {
  return kind::group({
      {"failures", kind::integer(1, 1'000'000'000), "10",
       "So many attempts that fail in a row open it."},
      {"cooldown", kind::duration(Zero::refused), "5s", "How long until one event is tried."},
      {"when_open", kind::choice_of<WhenOpen>({"wait", "reject"}), "wait",
       "Whether events stay in the queue meanwhile, or go to `failed`."},
  });
}

Kind batch_kind() {
  return kind::group({
      {"size", kind::integer(1, QueueOptions::capacity_limit), "100", "The most events in one."},
      {"wait", kind::duration(), "0s", "The longest that an event waits for its batch to fill."},
  });
}

// `Stored` is the type that the option's kind gives.
template <class Stored, class Target>
void take(const Settings& settings, std::string_view name, Target& target) {
  if (settings.given(name)) {
    target = static_cast<Target>(settings.get<Stored>(name));
  }
}

void take_bounds(const Settings& settings, std::string_view name, Workers& target) {
  if (const auto& [min, max, dedicated] = settings.get<Bounds>(name); settings.given(name)) {
    target = {min, max.value_or(std::max(min, target.max))};
  }
}

}  // namespace

Kind retry_kind() {
  return kind::group({
      {"attempts", kind::integer(1, 1'000'000'000), "3", "How many in all."},
      {"backoff", kind::duration(), "100ms",
       "The first wait. It doubles, and up to half is added at random."},
      {"max_backoff", kind::duration(), "30s", "The wait stops doubling here."},
  });
}

std::optional<Retry> retry_of(const Settings& settings, std::string_view name) {
  const auto retry = settings.find<Settings>(name);
  if (!retry) {
    return std::nullopt;
  }
  const auto wait = [&](std::string_view option) {
    return std::min(retry->get<Duration>(option), Retry::longest);
  };
  return Retry{static_cast<unsigned>(get_count(*retry, "attempts")), wait("backoff"),
               wait("max_backoff")};
}

const Options& engine_options() {
  static const Options options{
      {"workers",
       bounds_kind("workers", most_workers, Workers{}.max,
                   "It never grows beyond this. 64 with child processes.", {"auto", "dedicated"}),
       "auto", "A self-sizing pool, one thread that is never replaced, a fixed size, or bounds."},
      {"idle_timeout", kind::duration(Zero::refused), "10s", "When a parked thread retires."},
      {"controller", controller_kind(), "adaptive",
       "What sizes the pool: a name, or a mapping with settings."},
      {"weight", kind::number(0.001, 1000), "1", "Its share of the CPU when stages compete."},
      {"rate", kind::rate(), Option::none, "The most events that it begins, such as `100/s`."},
      {"latency_target", kind::duration(Zero::refused), Option::none,
       "An event that would wait longer than this is rejected."},
      {"queue", queue_kind(), "{}", "The bounds of the queue."},
      {"timeout", kind::duration(Zero::refused), Option::none,
       "For each attempt, not counting time in the queue or blocked downstream."},
      {"max_stuck", kind::integer(1, most_workers), "128",
       "The stage halts while so many workers have timed out and not returned."},
      {"retry", retry_kind(), Option::none, "Tries an event again after a failure."},
      {"breaker", breaker_kind(), Option::none, "Stops calling a handler that keeps failing."},
      {"batch", batch_kind(), Option::none, "For a type that handles batches, such as `write`."},
      {"in_flight",
       bounds_kind("in_flight", StageOptions::in_flight_limit, StageOptions::usual_in_flight.max,
                   "It never grows beyond this.", {"auto"}),
       "auto", "For an async type: how many events it handles at once."},
  };
  return options;
}

void apply(const Settings& settings, StageOptions& options) {
  take_bounds(settings, "workers", options.workers);
  take_bounds(settings, "in_flight", options.in_flight);
  take<Duration>(settings, "idle_timeout", options.idle_timeout);
  take<ControllerFactory>(settings, "controller", options.controller);
  take<double>(settings, "weight", options.weight);
  take<double>(settings, "rate", options.rate);
  take<Duration>(settings, "latency_target", options.latency_target);
  take<Duration>(settings, "timeout", options.timeout);
  take<std::int64_t>(settings, "max_stuck", options.max_stuck);
  const auto& queue = settings.get<Settings>("queue");
  take<std::int64_t>(queue, "capacity", options.queue.capacity);
  take<std::int64_t>(queue, "max_bytes", options.queue.max_bytes);
  take<WhenFull>(queue, "when_full", options.queue.when_full);
  if (settings.given("retry")) {
    options.retry = retry_of(settings, "retry");
  }
  if (const auto breaker = settings.find<Settings>("breaker")) {
    options.breaker = {static_cast<unsigned>(get_count(*breaker, "failures")),
                       breaker->get<Duration>("cooldown"), breaker->get<WhenOpen>("when_open")};
  }
  if (const auto batch = settings.find<Settings>("batch")) {
    options.batch = {get_count(*batch, "size"), batch->get<Duration>("wait")};
  }
}

bool is_dedicated(const Settings& settings) { return settings.get<Bounds>("workers").dedicated; }

}  // namespace seda::config
