#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "seda/config/event_kind.hpp"
#include "seda/config/kinds.hpp"

namespace seda::config {

// Whether a type's handler may be called by several workers at once.
enum class Concurrency : std::uint8_t { serial, parallel };

// How a source's run ends, and how its events relate to those of earlier runs.
enum class Continuity : std::uint8_t {
  none,       // It ends by itself, and each run starts afresh.
  endless,    // It goes on until it is stopped, and each run starts afresh.
  ongoing,    // As `endless`, over input that stays, so each run repeats the events of the last.
  resumable,  // A later run will not repeat the events that this one sees acknowledged.
  resumed,    // As `resumable`, and there has been an earlier run.
};

// Where a declared stage goes in the graph.
struct Site {
  template <class In>
  [[nodiscard]] ModeFor<In> mode() const {
    return ModeFor<In>{discipline};
  }

  Graph& graph;
  std::string name;
  AnyStream upstream;  // Empty for a source.
  seda::detail::Discipline discipline;
  StageOptions options;    // For a source, `retry` is its `restart`.
  bool has_reader = true;  // Whether a stage reads an output other than `failed`.
};

// A stage's outputs by name, `failed` among them. The unnamed one is under "".
using Streams = std::map<std::string, AnyStream>;

// A file that a stage will use, so that a pipeline can be refused before it harms one.
struct FileUse {
  std::string path;  // "-" is a standard stream. A path that is read may be a glob.
  bool written = false;
  Mark mark{};
  std::function<void()> check{};  // Throws if the file cannot be used now. Touches nothing.
};

// A value of `type:` in a pipeline file. The three functions below make the usual ones.
struct StageType {
  std::string name;
  std::string summary;
  Options options;
  bool has_inputs = true;
  Concurrency concurrency = Concurrency::serial;
  bool may_end_pipeline = true;  // Its outputs need no reader.
  bool may_isolate = true;
  bool pure = false;           // See StageOptions::pure.
  bool may_restart = true;     // If it is a source.
  bool runs_commands = false;  // The commands print to standard output if no stage reads them.

  EventKind input{};
  EventKind output{};  // Of every output but `failed`.
  EventKind failed{};
  seda::detail::HandlerTraits handler{.keeps_events = true};

  // These run when a file is checked, and must touch nothing.
  std::function<std::vector<std::string>(const Settings&)> outputs{};  // All but `failed`.
  std::function<void(const Settings&)> check{};  // Checks across options, with Settings::reject.
  std::function<std::vector<FileUse>(const Settings&)> files{};
  std::function<Continuity(const Settings&)> continuity{};  // For a source.
  // Adjusts the settings to the sources upstream of the stage.
  std::function<void(Settings&, const std::set<Continuity>&)> adapt{};

  // Runs only when the whole file is good and the pipeline is about to start.
  std::function<Streams(const Settings&, Site)> build{};
};

namespace detail {

StageType new_type(std::string name, std::string summary, Options options, Concurrency concurrency,
                   std::vector<std::string> outputs);

template <class In, class Out, class Make>
void set_kinds(StageType& type) {
  using Handler = std::invoke_result_t<const Make&, const Settings&>;
  type.input = EventKind::of<In>();
  type.failed = EventKind::of<Failed<In>>();
  type.handler = seda::detail::HandlerKind<In, Handler>::template Type<Out>::known_traits;
  type.may_isolate = std::is_same_v<In, Record> && !type.handler.async &&
                     !type.handler.has_conclude &&
                     (std::is_void_v<Out> || std::is_same_v<Out, Record>);
}

}  // namespace detail

// In each of these, `make(settings)` returns what the Graph function of the same name takes. The
// events are records unless their types are given.

template <class Out = Record, class Make>
StageType source_type(std::string name, std::string summary, Options options, Make make) {
  StageType type = detail::new_type(std::move(name), std::move(summary), std::move(options),
                                    Concurrency::serial, {""});
  type.has_inputs = false;
  type.output = EventKind::of<Out>();
  type.failed = EventKind::of<Failed<Out>>();
  type.build = [make](const Settings& settings, Site site) {
    const auto stage = site.graph.source<Out>(std::move(site.name), make(settings),
                                              {.restart = site.options.retry});
    return Streams{{"", stage}, {"failed", stage.failed()}};
  };
  return type;
}

template <class In = Record, class Out = In, class Make>
StageType stage_type(std::string name, std::string summary, Concurrency concurrency,
                     Options options, Make make) {
  StageType type =
      detail::new_type(std::move(name), std::move(summary), std::move(options), concurrency, {""});
  detail::set_kinds<In, Out, Make>(type);
  type.output = EventKind::of<Out>();
  type.build = [make](const Settings& settings, Site site) {
    const auto stage =
        site.graph.stage<Out>(std::move(site.name), site.upstream.as<In>(), site.mode<In>(),
                              make(settings), std::move(site.options));
    return Streams{{"", stage}, {"failed", stage.failed()}};
  };
  return type;
}

template <class In = Record, class Make>
StageType sink_type(std::string name, std::string summary, Concurrency concurrency, Options options,
                    Make make) {
  StageType type =
      detail::new_type(std::move(name), std::move(summary), std::move(options), concurrency, {});
  detail::set_kinds<In, void, Make>(type);
  type.build = [make](const Settings& settings, Site site) {
    const auto sink = site.graph.sink(std::move(site.name), site.upstream.as<In>(), site.mode<In>(),
                                      make(settings), std::move(site.options));
    return Streams{{"failed", sink.failed()}};
  };
  return type;
}

}  // namespace seda::config
