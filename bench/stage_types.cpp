// Each built-in type of stage. The edges on NATS are in remote.cpp.

#include <format>
#include <seda/seda.hpp>

#include "features.hpp"
#include "seda/builtin/exec.hpp"
#include "seda/builtin/fields.hpp"
#include "seda/builtin/generate.hpp"
#include "seda/builtin/parse.hpp"
#include "seda/builtin/read.hpp"
#include "seda/builtin/select.hpp"
#include "seda/builtin/simulate.hpp"
#include "seda/builtin/write.hpp"
#include "workloads.hpp"

namespace bench {
namespace {

using namespace seda::builtin;  // NOLINT(google-build-using-namespace): all of it is used.
using seda::Graph;
using seda::Record;
using Records = seda::Stream<Record>;

// One stage of a chain, in both forms.
struct Link {
  std::string yaml;
  std::function<Records(Graph&, const std::string& name, const Records& upstream)> add;
};

template <class Handler>
Link link_of(std::string yaml, const Handler& handler, const seda::StageOptions& options = {}) {
  return {std::move(yaml), [=](Graph& graph, const std::string& name, const Records& upstream) {
            return Records{graph.stage<Record>(name, upstream, seda::ordered, handler, options)};
          }};
}

// Reads the input, passes it through the links, and writes JSON.
Feature chain(std::string name, const std::vector<Link>& links, std::uint64_t thinning = 1) {
  std::string yaml = "  s0: {type: read, path: input}\n";
  for (std::size_t i = 0; i < links.size(); ++i) {
    yaml += std::format("  s{}: {{inputs: [s{}], {}}}\n", i + 1, i, links[i].yaml);
  }
  yaml += std::format("  last: {{type: write, inputs: [s{}], path: output}}\n", links.size());
  const auto build = [links](Graph& graph, const Load&) {
    Records stream = graph.source<Record>("s0", Read{{.paths = {"input"}}});
    for (std::size_t i = 0; i < links.size(); ++i) {
      stream = links[i].add(graph, std::format("s{}", i + 1), stream);
    }
    graph.sink("last", stream, seda::serial, seda::batched(Write{{.path = "output"}}));
  };
  return {std::move(name), yaml, build, thinning};
}

Feature copy_of_lines(std::string name, std::string_view more_yaml, const Read::Options& options) {
  return {std::move(name),
          std::format("  lines: {{type: read, path: input, {}}}\n"
                      "  last: {{type: write, inputs: [lines], path: output, format: text}}\n",
                      more_yaml),
          [options](Graph& graph, const Load&) {
            graph.sink("last", graph.source<Record>("lines", Read{options}), seda::serial,
                       seda::batched(Write{{.path = "output", .format = Write::Format::text}}));
          }};
}

void discard(Graph& graph, const Records& records) {
  graph.sink("last", records, seda::parallel, [](const Record&) {});
}

Feature generated() {
  return {"generate, discard",
          "  made: {type: generate, count: ${COUNT}, message: ${NOTE}}\n"
          "  last: {type: discard, inputs: [made]}\n",
          [](Graph& graph, const Load& load) {
            discard(graph, graph.source<Record>("made", Generate{load.events, 0, load.note}));
          }};
}

Feature routed() {
  return {
      "parse JSON, route, discard",
      "  lines: {type: read, path: input}\n"
      "  parse: {type: parse, inputs: [lines], format: json}\n"
      "  split: {type: route, inputs: [parse], routes: {bad: {field: status, ge: 400}}}\n"
      "  last: {type: discard, inputs: [split.bad, split.other]}\n",
      [](Graph& graph, const Load&) {
        const Route route{{{"bad", compare("status", Relation::ge, seda::Value::number("400"))}}};
        const auto lines = graph.source<Record>("lines", Read{{.paths = {"input"}}});
        const auto split =
            graph.split<Record>("split", graph.stage("parse", lines, seda::ordered, Parse{}),
                                seda::ordered, route.outputs(), route);
        discard(graph, seda::merge(split["bad"], split["other"]));
      }};
}

Feature failing() {
  return {"parse failing, to a file",
          "  lines: {type: read, path: input}\n"
          "  parse: {type: parse, inputs: [lines], regex: '^(?<never>x)'}\n"
          "  last: {type: write, inputs: [parse, parse.failed], path: output}\n",
          [](Graph& graph, const Load&) {
            const auto parsed =
                graph.stage("parse", graph.source<Record>("lines", Read{{.paths = {"input"}}}),
                            seda::ordered, Parse{.regex = Regex{"^(?<never>x)"}});
            graph.sink("last", seda::merge(parsed, parsed.failed()), seda::serial,
                       seda::batched(Write{{.path = "output"}}));
          },
          10};
}

}  // namespace

void stage_types() {
  const Link json = link_of("type: parse, format: json", Parse{});
  const char* const pattern = R"(^\{"id":(?<id>\d+),"status":(?<status>\d+),(?<rest>.*))";
  const auto filter = [](const std::string& where, const Condition& condition) {
    return link_of("type: filter, where: " + where, Filter{condition});
  };
  const auto exec = [](const std::string& mode, Exec::Mode value) {
    return link_of("type: exec, command: [cat], mode: " + mode, Exec{{{"cat"}, value}},
                   Children::stage_options());
  };
  time_features({
      generated(),
      copy_of_lines("read, write text", "", {.paths = {"input"}}),
      copy_of_lines("the same from Latin-1", "encoding: latin1",
                    {.paths = {"input"}, .encoding = "latin1"}),
      copy_of_lines("the same with a checkpoint", "checkpoint: checkpoint",
                    {.paths = {"input"}, .checkpoint = "checkpoint"}),
      chain("read, write JSON", {}),
      chain("parse JSON", {json}),
      chain("parse by regex",
            {link_of(std::format("type: parse, regex: '{}', types: {{id: int}}", pattern),
                     Parse{.regex = Regex{pattern}, .types = {{"id", FieldType::integer}}})}),
      failing(),
      chain("parse JSON, filter",
            {json, filter("{field: status, lt: 500}",
                          compare("status", Relation::lt, seda::Value::number("500")))}),
      chain("the same on a nested field",
            {json, filter("{field: user.name, matches: ^u}", matches("user.name", Regex{"^u"}))}),
      routed(),
      chain("parse JSON, fields",
            {json, link_of("type: fields, set: {label: '{{id}} is {{status}}'}, "
                           "rename: {note: text}, keep: [label, text]",
                           Fields{.set = {{"label", Template{"{{id}} is {{status}}"}}},
                                  .rename = {{"note", "text"}},
                                  .keep = {{"label", "text"}}})}),
      chain("simulate", {link_of("type: simulate", Simulate{{}})}),
      chain("exec persistent", {exec("persistent", Exec::Mode::persistent)}, 20),
      chain("exec per event", {exec("per_event", Exec::Mode::per_event)}, 500),
  });
}

}  // namespace bench
