// The stages that run in child processes.

#include <algorithm>

#include "builtin_types.hpp"
#include "options/schema_parts.hpp"
#include "seda/builtin/exec.hpp"
#include "seda/builtin/write.hpp"
#include "seda/config/isolate.hpp"
#include "seda/scheduler/os/cpu_count.hpp"

namespace seda::config {
namespace {

using builtin::Exec;
using builtin::Write;

std::optional<std::size_t> memory_limit_of(const Settings& settings) {
  return settings.find<std::int64_t>("memory_limit");
}

std::vector<std::string> parse_command(const Node& node) {
  if (!node.is_list()) {
    node.reject_as_not("a list of the program and its arguments, such as [gzip, -9]");
  }
  return parse_list(node, [](const Node& word) {
    if (word.is_map()) {
      word.reject_as_not("text ('{{field}}' needs its quotes)");
    }
    return parse_text(word);
  });
}

Exec::Options exec_options_of(const Settings& settings) {
  return {.command = settings.get<std::vector<std::string>>("command"),
          .mode = settings.get<Exec::Mode>("mode"),
          .format = settings.get<Exec::Format>("format"),
          .memory_limit = memory_limit_of(settings),
          .max_output = static_cast<std::size_t>(settings.get<std::int64_t>("max_output"))};
}

// Rekeys a stage with a `key` by the number of the child, so that each key stays with one child. A
// key cannot move to another child, so the number of children is fixed here and does not follow the
// load.
std::optional<builtin::ChildKeys> key_by_child(Site& site) {
  if (!site.discipline.key) {
    return std::nullopt;
  }
  constexpr double least_by_default = 8;
  std::size_t children = site.options.workers.max;
  if (site.options.workers == builtin::Children::stage_options().workers) {
    children = std::min(
        children, static_cast<std::size_t>(std::max(scheduler::usable_cores(), least_by_default)));
  }
  builtin::ChildKeys keys{
      [key = site.discipline.key](const Record& record) { return key(&record); }, children};
  site.discipline = ModeFor<Record>{keyed(keys)}.discipline();
  return keys;
}

// Runs the command for an event. If no stage reads the output, the child's bytes go unchecked to
// the sink that prints them, since they need not be text.
struct ExecOrPrint {
  Record operator()(const Record& record, Emit<Record>& emit, const std::stop_token& stop) const {
    if (!prints) {
      return exec(record, emit, stop);
    }
    Record bytes{record.origin()};
    bytes.append("message", {Value::Kind::string, exec.print(record, emit, stop)});
    return bytes;
  }

  void flush(const std::stop_token& stop) const { exec.flush(stop); }

  Exec exec;
  bool prints;
};

Streams build_exec(const Settings& settings, Site site) {
  Exec::Options options = exec_options_of(settings);
  if (options.mode == Exec::Mode::persistent) {
    options.keys = key_by_child(site);
  }
  const auto stage = site.graph.stage<Record>(
      site.name, site.upstream.as<Record>(), site.mode<Record>(),
      ExecOrPrint{Exec{options}, !site.has_reader}, std::move(site.options));
  if (!site.has_reader) {
    site.graph.sink(site.name + ".stdout", stage, serial,
                    batched(Write{{.path = "-", .format = Write::Format::bytes}}));
  }
  return {{"", stage}, {"failed", stage.failed()}};
}

}  // namespace

StageType exec_type() {
  StageType type = detail::new_type(
      "exec",
      "Passes each event through a command. If no stage reads it, it prints to standard output.",
      {
          {"command",
           {"list", schema::list_of(schema::scalar), parse_command},
           Option::required,
           "The program and its arguments, which may hold `{{field}}`. No shell is involved."},
          {"mode", kind::choice_of<Exec::Mode>({"per_event", "persistent"}), "per_event",
           "A child for each event, or children that answer each line with a line."},
          {"format", kind::choice_of<Exec::Format>({"text", "json"}), "text",
           "Whether the child reads and writes the `message`, or the whole record."},
          {"max_output", kind::size(std::int64_t{1} << 30), "16MiB",
           "An event for which the child prints more fails."},
      },
      Concurrency::parallel, {""});
  type.may_isolate = false;
  type.runs_commands = true;
  type.build = build_exec;
  type.check = [](const Settings& settings) {
    try {
      Exec::check(exec_options_of(settings));
    } catch (const std::invalid_argument& error) {
      settings.reject("command", error.what());
    }
  };
  type.files = [](const Settings& settings) {
    const Exec::Options options = exec_options_of(settings);
    return std::vector<FileUse>{{.path = "", .mark = settings.mark("command"), .check = [options] {
                                   std::ignore = Exec::check(options).locate();
                                 }}};
  };
  return type;
}

Streams build_isolated(const DeclaredStage& stage, const Node& written, Site site) {
  Node own_options = written;
  std::erase_if(own_options.children, [&](const Node& entry) {
    return std::ranges::count(stage.type->options, entry.key, &Option::name) == 0;
  });
  const Isolated handler{stage.type->name, own_options, memory_limit_of(stage.settings),
                         key_by_child(site)};
  if (handler.has_flush()) {
    site.discipline.mode = Mode::serial;
    site.options.workers = {};
  }
  const auto names = handler.outputs().empty() ? std::vector<std::string>{""} : handler.outputs();
  return build_split(std::move(site), names, handler);
}

}  // namespace seda::config
