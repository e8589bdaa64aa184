#include "diagram.hpp"

#include <format>
#include <map>

#include "seda/stages/text.hpp"

namespace seda::cli {
namespace {

using config::DeclaredStage;
using config::InputName;

// Mermaid and DOT both read `PREFIX CODE ;` as a character, so a name can never become markup.
std::string escape(std::string_view text, std::string_view prefix) {
  std::string result;
  for (const char c : printable(text)) {
    const bool special = std::string_view{"\"#%&<>\\`|"}.contains(c);
    result += special ? std::format("{}{};", prefix, static_cast<int>(c)) : std::string{c};
  }
  return result;
}

// Stages are identified by number, since a name might be a keyword.
template <class DrawStage, class DrawEdge>
std::string draw(const config::PipelineFile& file, DrawStage draw_stage, DrawEdge draw_edge) {
  std::map<std::string, std::size_t> ids;
  std::string stages;
  std::string edges;
  for (const DeclaredStage& stage : file.stages()) {
    const std::size_t id = ids.size();
    ids[stage.name] = id;
    stages += draw_stage(id, stage);
    for (const InputName& input : stage.inputs) {
      edges += draw_edge(ids.at(input.stage), id, input.output);
    }
  }
  return stages + edges;
}

}  // namespace

std::string mermaid_diagram(const config::PipelineFile& file) {
  const auto stage = [](std::size_t id, const DeclaredStage& declared) {
    return std::format("  s{}[\"{} ({})\"]\n", id, escape(declared.name, "#"),
                       escape(declared.type->name, "#"));
  };
  const auto edge = [](std::size_t from, std::size_t to, const std::string& output) {
    return std::format("  s{} {}{} s{}\n", from, output == "failed" ? "-.->" : "-->",
                       output.empty() ? "" : std::format("|\"{}\"|", escape(output, "#")), to);
  };
  return std::format("flowchart LR\n{}", draw(file, stage, edge));
}

std::string dot_diagram(const config::PipelineFile& file) {
  const auto stage = [](std::size_t id, const DeclaredStage& declared) {
    return std::format("  s{} [label=\"{} ({})\"];\n", id, escape(declared.name, "&#"),
                       escape(declared.type->name, "&#"));
  };
  const auto edge = [](std::size_t from, std::size_t to, const std::string& output) {
    return std::format("  s{} -> s{} [label=\"{}\"{}];\n", from, to, escape(output, "&#"),
                       output == "failed" ? ", style=dashed" : "");
  };
  return std::format("digraph pipeline {{\n  rankdir=LR;\n  node [shape=box];\n{}}}\n",
                     draw(file, stage, edge));
}

}  // namespace seda::cli
