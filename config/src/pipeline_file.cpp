#include "seda/config/pipeline_file.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <set>

#include "builtin_types.hpp"
#include "file_conflicts.hpp"
#include "seda/builtin/descriptor.hpp"
#include "seda/config/suggest.hpp"
#include "seda/stages/text.hpp"
#include "tables.hpp"
#include "variables.hpp"
#include "wiring.hpp"
#include "yaml.hpp"

namespace seda::config {
namespace {

constexpr std::size_t most_stages = 2000;

std::shared_ptr<const StageType> type_of(const Node& stage, const Registry& registry) {
  if (!stage.is_map()) {
    stage.reject_as_not("a mapping with a 'type'");
  }
  const Node* name = stage.find("type");
  if (name == nullptr) {
    throw ConfigError{stage.key_mark, fmt::format("stage '{}' needs 'type'", stage.key)};
  }
  if (auto type = registry.find(parse_text(*name))) {
    return type;
  }
  throw ConfigError{name->mark, fmt::format("unknown type {}{}", name->describe(),
                                            suggest(name->text, registry.names()))};
}

Draft read_stage(const Node& node, const Registry& registry, Problems& problems) {
  Draft draft;
  DeclaredStage& stage = draft.stage;
  stage.name = node.key;
  stage.mark = node.key_mark;
  if (stage.name.empty() || stage.name.find('.') != std::string::npos ||
      printable(stage.name) != stage.name) {
    problems.add(stage.mark,
                 "the name of a stage must not be empty or hold a dot or a control character");
  }
  problems.attempt(stage.mark, [&] {
    stage.type = type_of(node, registry);
    const StageType& type = *stage.type;
    stage.settings = Settings::read(node, all_options(type),
                                    fmt::format("the {} stage '{}'", type.name, stage.name));
    draft.outputs = type.outputs(stage.settings);
    if (type.has_inputs) {
      problems.attempt(stage.mark, [&] { mode_of(type, stage.settings); });
    }
    problems.attempt(stage.mark,
                     [&] { stage.node = is_isolated(type, stage.settings) ? node : Node{}; });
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
  if (const Node* stages = root.find("stages"); stages != nullptr && stages->is_map()) {
    if (stages->children.size() > most_stages) {
      throw ConfigError{stages->key_mark,
                        fmt::format("there are more than {} stages", most_stages)};
    }
    for (const Node& stage : stages->children) {
      drafts.push_back(read_stage(stage, registry, problems));
    }
  }
  return drafts;
}

Node read_document(std::string_view bytes, const Environment& environment, Problems& problems) {
  Node root = read_yaml(bytes, problems);
  if (root.shape == Node::Shape::null) {
    throw ConfigError{Mark{}, "the file is empty; a pipeline file needs 'stages'"};
  }
  std::erase_if(root.children, [](const Node& entry) { return entry.key.starts_with("x-"); });
  expand_variables(root, environment, problems);
  return root;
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
  seda::detail::check_thread_budget(least, file.options());
}

std::string read_file(const std::string& path) {
  auto file = builtin::Descriptor::open(path, O_RDONLY);
  std::string bytes;
  std::array<char, 65536> block{};
  for (std::size_t count = 1; count > 0 && bytes.size() <= largest_file;) {
    count = file.read(block);
    bytes.append(block.data(), count);
  }
  return bytes;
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
  problems.attempt({}, [&] {
    const Node root = read_document(bytes, environment, problems);
    if (const Node* given = root.find("max_threads")) {
      threads_mark = given->mark;
    }
    problems.attempt({}, [&] {
      file.options_ =
          pipeline_options_of(Settings::read(root, top_level_options(), "a pipeline file"));
    });
    std::vector<Draft> drafts = read_stages(root, registry, problems);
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

Graph PipelineFile::build() const {
  if (const auto lines = obstacles(); !lines.empty()) {
    throw std::runtime_error{fmt::to_string(fmt::join(lines, "\n"))};
  }
  Graph graph;
  std::map<std::string, Streams> streams;
  for (const DeclaredStage& stage : stages_) {
    Site site{graph,
              stage.name,
              {},
              Mode::dedicated,
              stage_options_of(*stage.type, stage.settings),
              stage.has_reader};
    if (stage.type->has_inputs) {
      for (const InputName& input : stage.inputs) {
        site.upstream.merge(streams.at(input.stage).at(input.output));
      }
      site.mode = mode_of(*stage.type, stage.settings);
    }
    try {
      streams[stage.name] = is_isolated(*stage.type, stage.settings)
                                ? build_isolated(stage, std::move(site))
                                : stage.type->build(stage.settings, std::move(site));
    } catch (const ConfigError& error) {
      throw ConfigError{error.problems(), name_};
    } catch (const std::exception& error) {
      throw std::runtime_error{printable(fmt::format("{}: {}", stage.name, error.what()))};
    }
    for (const auto& [name, stream] : streams[stage.name]) {
      graph.ignore(stream);  // The wiring has been checked by the rules of pipeline files.
    }
  }
  return graph;
}

}  // namespace seda::config
