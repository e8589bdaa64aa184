#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "seda/builtin/record.hpp"
#include "seda/config/kinds.hpp"
#include "seda/stages/graph.hpp"

namespace seda::config {

// Whether a type's handler may be called by several workers at once.
enum class Concurrency : std::uint8_t { serial, parallel };

// Where a declared stage goes in the graph.
struct Site {
  Graph& graph;
  std::string name;
  Stream<Record> upstream;  // Empty for a source.
  Mode mode;
  StageOptions options;    // For a source, `retry` is its `restart`.
  bool has_reader = true;  // Of any output but `failed`.
};

// A stage's outputs by name, `failed` among them. The unnamed one is under "".
using Streams = std::map<std::string, Stream<Record>>;

// A file that a stage will use, so that a pipeline can be refused before it harms one.
struct FileUse {
  std::string path;  // "-" is a standard stream. A path that is read may be a glob.
  bool written = false;
  Mark mark{};
  std::function<void()> check{};  // Throws if the file is not to be had now. Touches nothing.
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
  bool may_restart = true;     // If it is a source.
  bool runs_commands = false;  // They print to standard output unless it has a reader.

  // These three run when a file is checked, and must touch nothing.
  std::function<std::vector<std::string>(const Settings&)> outputs{};  // Not `failed`.
  std::function<void(const Settings&)> check{};  // Across options, with Settings::reject.
  std::function<std::vector<FileUse>(const Settings&)> files{};

  // Runs only when the whole file is good and the pipeline is about to start.
  std::function<Streams(const Settings&, Site)> build{};
};

namespace detail {
StageType new_type(std::string name, std::string summary, Options options, Concurrency concurrency,
                   std::vector<std::string> outputs);
}

// In each of these, `make(settings)` returns what the Graph function of the same name takes.

template <class Make>
StageType source_type(std::string name, std::string summary, Options options, Make make) {
  StageType type = detail::new_type(std::move(name), std::move(summary), std::move(options),
                                    Concurrency::serial, {""});
  type.has_inputs = false;
  type.build = [make](const Settings& settings, Site site) {
    const auto stage = site.graph.source<Record>(std::move(site.name), make(settings),
                                                 {.restart = site.options.retry});
    return Streams{{"", stage}, {"failed", stage.failed()}};
  };
  return type;
}

template <class Make>
StageType stage_type(std::string name, std::string summary, Concurrency concurrency,
                     Options options, Make make) {
  StageType type =
      detail::new_type(std::move(name), std::move(summary), std::move(options), concurrency, {""});
  type.build = [make](const Settings& settings, Site site) {
    const auto stage = site.graph.stage<Record>(std::move(site.name), site.upstream, site.mode,
                                                make(settings), std::move(site.options));
    return Streams{{"", stage}, {"failed", stage.failed()}};
  };
  return type;
}

template <class Make>
StageType sink_type(std::string name, std::string summary, Concurrency concurrency, Options options,
                    Make make) {
  StageType type =
      detail::new_type(std::move(name), std::move(summary), std::move(options), concurrency, {});
  type.build = [make](const Settings& settings, Site site) {
    const auto sink = site.graph.sink(std::move(site.name), site.upstream, site.mode,
                                      make(settings), std::move(site.options));
    return Streams{{"failed", sink.failed()}};
  };
  return type;
}

}  // namespace seda::config
