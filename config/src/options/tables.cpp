#include "tables.hpp"

#include <format>

#include "modes.hpp"
#include "schema_parts.hpp"
#include "seda/builtin/children.hpp"
#include "seda/stages/detail/option_checks.hpp"
#include "stage_options.hpp"

namespace seda::config {
namespace {

InputName parse_input(const Node& node) {
  const std::string text = parse_text(node);
  const std::size_t dot = text.find('.');
  if (dot == std::string::npos || dot + 1 == text.size()) {
    return {text, "", node.mark};
  }
  return {text.substr(0, dot), text.substr(dot + 1), node.mark};
}

Options concatenated(std::initializer_list<const Options*> tables) {
  Options all;
  for (const Options* table : tables) {
    all.insert(all.end(), table->begin(), table->end());
  }
  return all;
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
  static const Options wiring{
      {"inputs",
       {"list", schema::one_or_list_of(schema::scalar), parse_inputs},
       Option::required,
       "The outputs that it reads: `STAGE`, `STAGE.ROUTE` or `STAGE.failed`."},
  };
  static const Options isolation{
      {"isolate", kind::choice({"thread", "process"}), "thread",
       "With `process`, the handler runs in children of this program."},
      {"memory_limit", kind::size(QueueOptions::max_bytes_limit), Option::none,
       "For each child process, of `exec` or of `isolate`."},
  };
  static const Options options =
      concatenated({&wiring, &mode_options(), &engine_options(), &isolation});
  return options;
}

const Options& source_options() {
  static const Options options{
      {"restart", retry_kind(), Option::none, "Calls the source again if it throws."}};
  return options;
}

Options all_options(const StageType& type) {
  const Options name{{"type", kind::text(), Option::required, type.summary}};
  if (type.has_inputs) {
    return concatenated({&name, &type.options, &shared_options()});
  }
  return type.may_restart ? concatenated({&name, &type.options, &source_options()})
                          : concatenated({&name, &type.options});
}

bool is_isolated(const StageType& type, const Settings& settings) {
  if (!type.has_inputs) {
    return false;
  }
  const bool isolated = settings.get<std::string>("isolate") == "process";
  if (isolated && !type.may_isolate) {
    settings.reject("isolate", std::format("the type '{}' cannot be isolated", type.name));
  }
  if (!isolated && !type.runs_commands && settings.given("memory_limit")) {
    settings.reject("memory_limit", "only a process has a memory_limit; add `isolate: process`");
  }
  return isolated;
}

StageOptions stage_options_of(const StageType& type, const Settings& settings) {
  if (!type.has_inputs) {
    return {.retry = type.may_restart ? retry_of(settings, "restart") : std::nullopt};
  }
  const bool has_children = type.runs_commands || is_isolated(type, settings);
  StageOptions options = has_children ? builtin::Children::stage_options() : StageOptions{};
  if (is_dedicated(settings) || type.concurrency == Concurrency::serial) {
    options.workers = {};
  }
  apply(settings, options);
  return options;
}

void check_with_engine(const DeclaredStage& stage) {
  const StageType& type = *stage.type;
  const bool isolated = is_isolated(type, stage.settings);
  if (type.has_inputs) {
    seda::detail::check_options(stage.name, discipline_of(type, stage.settings),
                                isolated ? StageType{}.handler : type.handler,
                                stage_options_of(type, stage.settings));
  }
}

void apply(const Settings& settings, PipelineOptions& options) {
  if (settings.given("shutdown_timeout")) {
    options.shutdown_timeout = settings.get<Duration>("shutdown_timeout");
  }
  if (settings.given("max_threads")) {
    options.max_threads = static_cast<std::size_t>(settings.get<std::int64_t>("max_threads"));
  }
  if (settings.given("stuck_after")) {
    options.stuck_after = settings.get<Duration>("stuck_after");
  }
}

}  // namespace seda::config
