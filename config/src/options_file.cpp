#include "seda/config/options_file.hpp"

#include <algorithm>
#include <format>

#include "changes.hpp"
#include "options/stage_options.hpp"
#include "options/tables.hpp"
#include "seda/config/suggest.hpp"
#include "yaml/document.hpp"

namespace seda::config {
namespace {

// A mapping whose entries are all commented out reads as nothing.
Settings read_even_if_empty(Node map, const Options& options, std::string_view owner) {
  map.shape = map.shape == Node::Shape::null ? Node::Shape::map : map.shape;
  return Settings::read(map, options, owner);
}

Options top_level_of_options_file() {
  Options options = top_level_options();
  Option& stages = *std::ranges::find(options, "stages", &Option::name);
  stages.default_value = Option::none;
  stages.kind.parse = [](const Node& node) {
    if (!node.is_map() && node.shape != Node::Shape::null) {
      node.reject_as_not("a mapping");
    }
    return std::any{};
  };
  return options;
}

}  // namespace

OptionsFile::Reading OptionsFile::read(
    const std::function<void(const std::string&, const StageOptions&)>& check) const {
  const std::string bytes = read_file(path_);
  Reading reading = in_code_;
  Problems problems;
  problems.attempt({}, [&] {
    reading.root = read_document(bytes, environment_, problems);
    problems.attempt({}, [&] {
      apply(read_even_if_empty(reading.root, top_level_of_options_file(), "an options file"),
            reading.pipeline);
    });
  });
  std::vector<std::string> names;
  names.reserve(reading.stages.size());
  for (const auto& [name, options] : reading.stages) {
    names.push_back(name);
  }
  for (const Node& stage : stages_of(reading.root)) {
    problems.attempt(stage.key_mark, [&] {
      const auto found = reading.stages.find(stage.key);
      if (found == reading.stages.end()) {
        throw std::invalid_argument{
            std::format("the program has no stage with workers named '{}'{}", stage.key,
                        suggest(stage.key, names))};
      }
      const Settings settings =
          read_even_if_empty(stage, engine_options(), std::format("the stage '{}'", stage.key));
      if (is_dedicated(settings)) {
        settings.reject("workers", "the program decides whether a stage is dedicated");
      }
      apply(settings, found->second);
      check(stage.key, found->second);
    });
  }
  problems.raise(path_);
  return reading;
}

Pipeline OptionsFile::start(Graph graph, PipelineOptions options) {
  in_code_ = {.root = {}, .stages = {}, .pipeline = std::move(options)};
  for (const std::string& name : graph.stages_with_options()) {
    in_code_.stages[name] = graph.options(name);
  }
  in_force_ = read([&](const auto& name, const auto& given) { graph.set_options(name, given); });
  return Pipeline{std::move(graph), in_force_.pipeline};
}

void OptionsFile::reload(Pipeline& pipeline) {
  Reading reading = read([](const auto&, const auto&) {});
  Problems problems;
  refuse_fixed_changes(in_force_.root, reading.root, problems);
  problems.raise(path_);
  PipelineTuning tunings{.shutdown_timeout = reading.pipeline.shutdown_timeout};
  for (const auto& [name, options] : reading.stages) {
    add_tuning(name, in_force_.stages.at(name), options, tunings);
  }
  problems.attempt(reading.root.mark, [&] { pipeline.tune(tunings); });
  problems.raise(path_);
  in_force_ = std::move(reading);
}

}  // namespace seda::config
