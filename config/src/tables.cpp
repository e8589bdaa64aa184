#include "tables.hpp"

#include <fmt/core.h>

#include "schema_parts.hpp"
#include "seda/builtin/children.hpp"
#include "seda/controller/adaptive.hpp"
#include "seda/controller/classic.hpp"

namespace seda::config {
namespace {

constexpr auto most_workers = static_cast<std::int64_t>(Workers::limit);

struct WorkersSetting {
  Workers bounds;
  bool dedicated = false;
  bool max_given = false;
};

std::size_t get_count(const Settings& settings, std::string_view name) {
  return static_cast<std::size_t>(settings.get<std::int64_t>(name));
}

const Options& bounds_options() {
  static const Options options{
      {"min", kind::integer(1, most_workers), "1", "The pool never shrinks below this."},
      {"max", kind::integer(1, most_workers), "256",
       "The pool never grows beyond this. 64 with child processes."},
  };
  return options;
}

WorkersSetting parse_workers(const Node& node) {
  if (node.is_map()) {
    const Settings settings = Settings::read(node, bounds_options(), "'workers'");
    const std::size_t min = get_count(settings, "min");
    const std::size_t max = get_count(settings, "max");
    if (min > max && settings.given("max")) {
      settings.reject("min", fmt::format("workers: min ({}) is above max ({})", min, max));
    }
    return {{min, std::max(min, max)}, false, settings.given("max")};
  }
  if (node.text == "auto" || node.text == "dedicated") {
    return {{}, node.text == "dedicated"};
  }
  if (node.text.find_first_of("0123456789") == std::string::npos) {
    node.reject_as_not("auto, dedicated, a number, or {min: 2, max: 32}");
  }
  return {static_cast<std::size_t>(parse_integer(node, 1, most_workers)), false, true};
}

Kind workers_kind() {
  return {"auto, dedicated, integer or mapping",
          schema::any_of({schema::one_word_of({"auto", "dedicated"}),
                          kind::integer(1, most_workers).schema, schema::object(bounds_options())}),
          parse_workers, std::make_shared<Options>(bounds_options())};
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
        settings.reject(option, fmt::format("only 'queue_depth' takes '{}'", option));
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

Kind breaker_kind() {
  return kind::group({
      {"failures", kind::integer(1, 1'000'000'000), "10",
       "So many attempts that fail in a row open it."},
      {"cooldown", kind::duration(Zero::refused), "5s", "How long until one event is tried."},
      {"when_open", kind::choice_of<WhenOpen>({"wait", "reject"}), "wait",
       "Whether events stay in the queue meanwhile, or go to `failed`."},
  });
}

std::optional<Breaker> breaker_of(const Settings& settings) {
  const auto breaker = settings.find<Settings>("breaker");
  if (!breaker) {
    return std::nullopt;
  }
  return Breaker{static_cast<unsigned>(get_count(*breaker, "failures")),
                 breaker->get<Duration>("cooldown"), breaker->get<WhenOpen>("when_open")};
}

InputName parse_input(const Node& node) {
  const std::string text = parse_text(node);
  const std::size_t dot = text.find('.');
  if (dot == std::string::npos || dot + 1 == text.size()) {
    return {text, "", node.mark};
  }
  return {text.substr(0, dot), text.substr(dot + 1), node.mark};
}

}  // namespace

std::vector<InputName> parse_inputs(const Node& node) { return parse_list(node, parse_input); }

const Options& top_level_options() {
  static const Options options{
      // The loader reads the stages itself, since their options depend on their types.
      {"stages",
       {"mapping", schema::map_of(R"({"$ref":"#/definitions/stage"})"),
        [](const Node& node) {
          return parse_map(node, [](const Node& stage) { return stage.key; });
        }},
       Option::required,
       "The stages by name, in any order."},
      {"shutdown_timeout", kind::duration(), "25s", "How long a stop may take."},
      {"max_threads", kind::integer(1), "2048",
       "The threads of all stages together. Each keeps its minimum."},
      {"stuck_after", kind::duration(Zero::refused), "10s",
       "A worker that is inside one event for longer is reported, if its stage has no `timeout`."},
  };
  return options;
}

const Options& shared_options() {
  static const Options options{
      {"inputs",
       {"list", schema::one_or_list_of(schema::scalar), parse_inputs},
       Option::required,
       "The outputs that it reads: `STAGE`, `STAGE.ROUTE` or `STAGE.failed`."},
      {"workers", workers_kind(), "auto",
       "A self-sizing pool, one thread that is never replaced, a fixed size, or bounds."},
      {"idle_timeout", kind::duration(Zero::refused), "10s", "When a parked thread retires."},
      {"controller", controller_kind(), "adaptive",
       "What sizes the pool: a name, or a mapping with settings."},
      {"weight", kind::number(0.001, 1000), "1", "Its share of the CPU when stages compete."},
      {"rate", kind::rate(), Option::none, "The most events that it begins, such as `100/s`."},
      {"latency_target", kind::duration(Zero::refused), Option::none,
       "An event that would wait longer than this is rejected."},
      {"queue", queue_kind(), "{}", "The bounds of the queue."},
      {"ordered", kind::boolean(), "true", "Whether output keeps the order of the input."},
      {"timeout", kind::duration(Zero::refused), Option::none,
       "For each attempt, not counting time in the queue or blocked downstream."},
      {"max_stuck", kind::integer(1, most_workers), "128",
       "The stage halts while so many workers have timed out and not returned."},
      {"retry", retry_kind(), Option::none, "Tries an event again after a failure."},
      {"breaker", breaker_kind(), Option::none, "Stops calling a handler that keeps failing."},
      {"isolate", kind::choice({"thread", "process"}), "thread",
       "With `process`, the handler runs in children of this program."},
      {"memory_limit", kind::size(QueueOptions::max_bytes_limit), Option::none,
       "For each child process, of `exec` or of `isolate`."},
  };
  return options;
}

const Options& source_options() {
  static const Options options{
      {"restart", retry_kind(), Option::none, "Calls the source again if it throws."}};
  return options;
}

Options all_options(const StageType& type) {
  Options options{{"type", kind::text(), Option::required, type.summary}};
  options.insert(options.end(), type.options.begin(), type.options.end());
  if (type.has_inputs) {
    options.insert(options.end(), shared_options().begin(), shared_options().end());
  } else if (type.may_restart) {
    options.insert(options.end(), source_options().begin(), source_options().end());
  }
  return options;
}

bool is_isolated(const StageType& type, const Settings& settings) {
  if (!type.has_inputs) {
    return false;
  }
  const bool isolated = settings.get<std::string>("isolate") == "process";
  if (isolated && !type.may_isolate) {
    settings.reject("isolate", fmt::format("the type '{}' cannot be isolated", type.name));
  }
  if (!isolated && !type.runs_commands && settings.given("memory_limit")) {
    settings.reject("memory_limit", "only a process has a memory_limit; add `isolate: process`");
  }
  return isolated;
}

Mode mode_of(const StageType& type, const Settings& settings) {
  const auto& [bounds, dedicated, max_given] = settings.get<WorkersSetting>("workers");
  if (dedicated) {
    return Mode::dedicated;
  }
  if (type.concurrency == Concurrency::parallel) {
    return settings.get<bool>("ordered") ? Mode::ordered : Mode::parallel;
  }
  if (bounds != Workers{} && bounds != Workers{1}) {
    settings.reject("workers", fmt::format("a '{}' stage has exactly one worker", type.name));
  }
  return Mode::serial;
}

StageOptions stage_options_of(const StageType& type, const Settings& settings) {
  if (!type.has_inputs) {
    return {.retry = type.may_restart ? retry_of(settings, "restart") : std::nullopt};
  }
  const bool has_children = type.runs_commands || is_isolated(type, settings);
  const StageOptions usual = has_children ? builtin::Children::stage_options() : StageOptions{};
  const auto& queue = settings.get<Settings>("queue");
  auto [workers, dedicated, max_given] = settings.get<WorkersSetting>("workers");
  if (!max_given && !dedicated && type.concurrency == Concurrency::parallel) {
    workers.max = std::max(workers.min, usual.workers.max);
  }
  return {
      .workers = workers,
      .idle_timeout = settings.get<Duration>("idle_timeout"),
      .controller = settings.get<ControllerFactory>("controller"),
      .weight = settings.get<double>("weight"),
      .queue = {.capacity =
                    queue.given("capacity") ? get_count(queue, "capacity") : usual.queue.capacity,
                .max_bytes = get_count(queue, "max_bytes"),
                .when_full = queue.get<WhenFull>("when_full")},
      .rate = settings.find<double>("rate"),
      .latency_target = settings.find<Duration>("latency_target"),
      .timeout = settings.find<Duration>("timeout"),
      .max_stuck = get_count(settings, "max_stuck"),
      .retry = retry_of(settings, "retry"),
      .breaker = breaker_of(settings),
  };
}

PipelineOptions pipeline_options_of(const Settings& settings) {
  return {.shutdown_timeout = settings.get<Duration>("shutdown_timeout"),
          .max_threads = get_count(settings, "max_threads"),
          .stuck_after = settings.get<Duration>("stuck_after")};
}

}  // namespace seda::config
