#pragma once

#include "seda/config/pipeline_file.hpp"

namespace seda::config {

StageType read_type();
StageType generate_type();
StageType parse_type();
StageType filter_type();
StageType route_type();
StageType fields_type();
StageType exec_type();
StageType simulate_type();
StageType write_type();
StageType discard_type();
StageType nats_in_type();
StageType nats_out_type();

// Replaces the type's own `build` for `isolate: process`. `written` is the stage's entry in the
// file.
Streams build_isolated(const DeclaredStage& stage, const Node& written, Site site);

// For a stage of records whose handler sends them to named outputs.
template <class Handler>
Streams build_split(Site site, const std::vector<std::string>& outputs, const Handler& handler) {
  const auto split =
      site.graph.split<Record>(std::move(site.name), site.upstream.as<Record>(),
                               site.mode<Record>(), outputs, handler, std::move(site.options));
  Streams streams{{"failed", split.failed()}};
  for (const std::string& name : outputs) {
    streams[name] = split[name];
  }
  return streams;
}

// For a type whose handler does nothing but emit.
inline StageType pure(StageType type) {
  type.pure = true;
  return type;
}

// For a type whose output must be read, since its events would otherwise be lost for no reason.
inline StageType needing_a_reader(StageType type) {
  type.may_end_pipeline = false;
  return type;
}

}  // namespace seda::config
