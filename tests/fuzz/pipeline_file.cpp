#include "seda/config/pipeline_file.hpp"

#include <algorithm>
#include <format>
#include <set>

#include "config/src/yaml/document.hpp"
#include "seda/builtin/encoding.hpp"
#include "seda/stages/text.hpp"
#include "targets.hpp"

namespace fuzz {
namespace {

using seda::config::ConfigError;
using seda::config::Node;
using seda::config::PipelineFile;

std::optional<std::string> variable(const std::string& name) {
  if (name == "EMPTY") {
    return "";
  }
  return name == "SET" ? std::optional{"a: [${SET}"} : std::nullopt;
}

bool has_folder_in_path(const Node& node, bool is_path) {
  is_path = is_path || node.key == "path" || node.key == "checkpoint";
  return (is_path && node.text.contains('/')) ||
         std::ranges::any_of(node.children,
                             [&](const Node& child) { return has_folder_in_path(child, is_path); });
}

// The check for conflicts expands globs, which must stay within the working directory.
bool would_look_elsewhere(std::string_view input) {
  seda::config::Problems ignored;
  const auto root =
      unless<ConfigError>([&] { return seda::config::read_document(input, variable, ignored); });
  return root && has_folder_in_path(*root, false);
}

void check_refusal(const ConfigError& error, std::string_view input) {
  std::string_view text = error.what();
  require(!error.problems().empty(), "a refusal has a cause");
  require(seda::builtin::is_utf8(text) && seda::printable(text, "\n") == text,
          "a refusal is safe to print");
  // The end of the text is a place too.
  const auto last_line = std::ranges::count(input, '\n') + 2;
  for (const auto& [mark, message] : error.problems()) {
    require(mark.line >= 1 && mark.line <= last_line && mark.column >= 1 && !message.empty(),
            "a problem has a place in the file");
    require(take_line(text).starts_with(std::format("p.yaml:{}:{}: ", mark.line, mark.column)),
            "a problem is a line that names its place");
  }
  require(text.empty(), "each line is a problem");
}

void check_accepted(const PipelineFile& file) {
  std::set<std::string> earlier;
  for (const auto& stage : file.stages()) {
    require(stage.type->has_inputs != stage.inputs.empty(), "only a source has no inputs");
    for (const auto& input : stage.inputs) {
      require(earlier.contains(input.stage), "a stage comes after those that feed it");
    }
    require(earlier.insert(stage.name).second, "a name stands for one stage");
  }
  require(!earlier.empty(), "a pipeline has stages");
  require(file.changes_since(file).stages.empty(), "reloading the same file changes nothing");
}

}  // namespace

bool pipeline_file(std::string_view input) {
  static const seda::config::Registry registry;
  if (would_look_elsewhere(input)) {
    return false;
  }
  std::optional<PipelineFile> file;
  try {
    file = PipelineFile::parse(input, "p.yaml", registry, variable);
  } catch (const ConfigError& error) {
    check_refusal(error, input);
    return false;
  }
  check_accepted(*file);
  return true;
}

}  // namespace fuzz
