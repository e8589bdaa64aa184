#include "seda/config/pipeline_file.hpp"

#include <algorithm>
#include <format>
#include <set>

#include "changes.hpp"
#include "file_conflicts.hpp"
#include "options/modes.hpp"
#include "options/tables.hpp"
#include "seda/builtin/descriptor.hpp"
#include "seda/config/suggest.hpp"
#include "seda/stages/detail/joined.hpp"
#include "seda/stages/text.hpp"
#include "types/builtin_types.hpp"
#include "wiring.hpp"
#include "yaml/document.hpp"

namespace seda::config {
namespace {

constexpr std::size_t most_stages = 2000;

std::shared_ptr<const StageType> type_of(const Node& stage, const Registry& registry) {
  if (!stage.is_map()) {
    stage.reject_as_not("a mapping with a 'type'");
  }
  const Node* name = stage.find("type");
  if (name == nullptr) {
    throw ConfigError{stage.key_mark, std::format("stage '{}' needs 'type'", stage.key)};
  }
  if (auto type = registry.find(parse_text(*name))) {
    return type;
  }
  throw ConfigError{name->mark, std::format("unknown type {}{}", name->describe(),
                                            suggest(name->text, registry.names()))};
}

Draft read_stage(const Node& node, const Registry& registry, Problems& problems) {
  Draft draft;
  DeclaredStage& stage = draft.stage;
  stage.name = node.key;
  stage.mark = node.key_mark;
  if (stage.name.empty() || stage.name.contains('.') || printable(stage.name) != stage.name) {
    problems.add(stage.mark,
                 "the name of a stage must not be empty or hold a dot or a control character");
  }
  problems.attempt(stage.mark, [&] {
    stage.type = type_of(node, registry);
    const StageType& type = *stage.type;
    stage.settings = Settings::read(node, all_options(type),
                                    std::format("the {} stage '{}'", type.name, stage.name));
    draft.outputs = type.outputs(stage.settings);
    problems.attempt(stage.mark, [&] { check_with_engine(stage); });
    if (type.check) {
      type.check(stage.settings);
    }
  });
  // The wiring can be checked even where other options are wrong.
  const Node* inputs = node.find("inputs");
  draft.inputs_known = stage.type && !stage.type->has_inputs;
  if (inputs != nullptr && !draft.inputs_known) {
    draft.inputs_known =
        problems.attempt(inputs->mark, [&] { stage.inputs = parse_inputs(*inputs); });
  }
  return draft;
}

std::vector<Draft> read_stages(const Node& root, const Registry& registry, Problems& problems) {
  std::vector<Draft> drafts;
  const std::span<const Node> stages = stages_of(root);
  if (stages.size() > most_stages) {
    throw ConfigError{root.find("stages")->key_mark,
                      std::format("there are more than {} stages", most_stages)};
  }
  for (const Node& stage : stages) {
    drafts.push_back(read_stage(stage, registry, problems));
  }
  return drafts;
}

void note_readers(std::vector<DeclaredStage>& stages) {
  std::set<std::string_view> read;
  for (const DeclaredStage& stage : stages) {
    for (const InputName& input : stage.inputs) {
      if (input.output != "failed") {
        read.insert(input.stage);
      }
    }
  }
  for (DeclaredStage& stage : stages) {
    stage.has_reader = read.contains(stage.name);
  }
}

void check_thread_budget(const PipelineFile& file) {
  std::size_t least = 0;
  for (const DeclaredStage& stage : file.stages()) {
    least += stage_options_of(*stage.type, stage.settings).workers.min;
  }
  seda::detail::check_thread_budget(least, file.options().max_threads);
}

}  // namespace

PipelineFile PipelineFile::load(const std::string& path, const Registry& registry,
                                const Environment& environment) {
  return parse(read_file(path), path, registry, environment);
}

PipelineFile PipelineFile::parse(std::string_view bytes, const std::string& name,
                                 const Registry& registry, const Environment& environment) {
  PipelineFile file;
  file.name_ = name;
  file.files_.push_back({.path = name});
  Problems problems;
  Mark threads_mark;
  const Environment noting = [&](const std::string& variable) {
    const auto value = environment(variable);
    if (value && std::ranges::count(file.variable_values_, *value) == 0) {
      file.variable_values_.push_back(*value);
    }
    return value;
  };
  problems.attempt({}, [&] {
    const Node& root = file.root_ = read_document(bytes, noting, problems);
    if (root.shape == Node::Shape::null) {
      throw ConfigError{Mark{}, "the file is empty; a pipeline file needs 'stages'"};
    }
    if (const Node* given = root.find("max_threads")) {
      threads_mark = given->mark;
    }
    problems.attempt({}, [&] {
      apply(Settings::read(root, top_level_options(), "a pipeline file"), file.options_);
    });
    std::vector<Draft> drafts = read_stages(root, registry, problems);
    spread_continuity(drafts, problems);
    for (const Draft& draft : drafts) {
      if (draft.outputs && draft.stage.type->files) {
        std::ranges::move(draft.stage.type->files(draft.stage.settings),
                          std::back_inserter(file.files_));
      }
    }
    check_file_conflicts(file.files_, problems);
    file.stages_ = wire(std::move(drafts), problems);
  });
  problems.raise(name);
  problems.attempt(threads_mark, [&] { check_thread_budget(file); });
  problems.raise(name);
  note_readers(file.stages_);
  return file;
}

std::vector<std::string> PipelineFile::obstacles() const {
  std::vector<std::string> lines;
  for (const FileUse& use : files_) {
    try {
      if (use.check) {
        use.check();
      }
    } catch (const std::runtime_error& error) {
      lines.emplace_back(ConfigError{std::vector<Problem>{{use.mark, error.what()}}, name_}.what());
    }
  }
  return lines;
}

bool PipelineFile::uses(const std::string& path) const {
  return std::ranges::any_of(files_, [&](const FileUse& use) { return would_disturb(path, use); });
}

bool PipelineFile::writes_standard_output() const {
  return std::ranges::any_of(files_,
                             [](const FileUse& use) {
                               return use.written && builtin::is_standard_output(use.path);
                             }) ||
         std::ranges::any_of(stages_, [](const DeclaredStage& stage) {
           return stage.type->runs_commands && !stage.has_reader;
         });
}

PipelineTuning PipelineFile::changes_since(const PipelineFile& running) const {
  Problems problems;
  refuse_fixed_changes(running.root_, root_, problems);
  problems.raise(name_);
  PipelineTuning tunings{.shutdown_timeout = options_.shutdown_timeout};
  for (const DeclaredStage& stage : stages_) {
    const DeclaredStage& before =
        *std::ranges::find(running.stages_, stage.name, &DeclaredStage::name);
    add_tuning(stage.name, stage_options_of(*before.type, before.settings),
               stage_options_of(*stage.type, stage.settings), tunings);
  }
  return tunings;
}

Graph PipelineFile::build() const {
  if (const auto lines = obstacles(); !lines.empty()) {
    throw std::runtime_error{joined(lines, "\n")};
  }
  Graph graph;
  std::map<std::string, Streams> streams;
  for (const DeclaredStage& stage : stages_) {
    Site site{graph,
              stage.name,
              {},
              discipline_of(*stage.type, stage.settings),
              stage_options_of(*stage.type, stage.settings),
              stage.has_reader};
    site.options.pure = stage.type->pure;
    for (const InputName& input : stage.inputs) {
      site.upstream.merge(streams.at(input.stage).at(input.output));
    }
    try {
      streams[stage.name] =
          is_isolated(*stage.type, stage.settings)
              ? build_isolated(stage, *root_.find("stages")->find(stage.name), std::move(site))
              : stage.type->build(stage.settings, std::move(site));
    } catch (const ConfigError& error) {
      throw ConfigError{error.problems(), name_};
    } catch (const std::exception& error) {
      throw std::runtime_error{printable(std::format("{}: {}", stage.name, error.what()))};
    }
    for (const auto& [name, stream] : streams[stage.name]) {
      stream.ignore(graph);  // The wiring has been checked by the rules of pipeline files.
    }
  }
  return graph;
}

}  // namespace seda::config
