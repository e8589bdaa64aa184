#include "commands.hpp"

#include <filesystem>
#include <format>
#include <system_error>

#include "exit_status.hpp"
#include "invocation.hpp"
#include "run.hpp"
#include "seda/config/reference.hpp"
#include "seda/config/suggest.hpp"
#include "terminal/console.hpp"
#include "terminal/diagram.hpp"
#include "terminal/help.hpp"
#include "terminal/top.hpp"

namespace seda::cli {
namespace {

constexpr const char* usual_port = "7332";

// Reads the value of a flag as a pipeline file would.
template <class Parse>
auto parse_flag(const Invocation& call, const std::string& flag, Parse parse) try {
  const config::Node node{.shape = config::Node::Shape::scalar,
                          .text = call.value(flag).value_or(""),
                          .key = "--" + flag};
  return call.has(flag) ? std::optional{parse(node)} : std::nullopt;
} catch (const config::ConfigError& error) {
  throw UsageError{error.what()};
}

// The first of `formats` is the default.
std::string chosen_format(const Invocation& call, const std::vector<std::string>& formats) {
  const auto parse = [&](const config::Node& node) { return config::parse_choice(node, formats); };
  return formats[parse_flag(call, "format", parse).value_or(0)];
}

// Also accepts the URL that `seda run` prints.
monitor::Address parse_address(std::string_view text) try {
  text.remove_prefix(text.starts_with("http://") ? std::string_view{"http://"}.size() : 0);
  text.remove_suffix(text.ends_with('/') ? 1 : 0);
  return monitor::Address::parse(text);
} catch (const std::invalid_argument& error) {
  throw UsageError{error.what()};
}

config::PipelineFile load(const Invocation& call) try {
  const auto& path = call.operand();
  if (!path) {
    throw UsageError{"a pipeline file is needed"};
  }
  return config::PipelineFile::load(*path, call.registry());
} catch (const std::system_error& error) {
  throw UsageError{error.what()};
}

// For a reload. Only a regular file can be read twice: a pipe is already at its end, and opening a
// FIFO could block for ever.
config::PipelineFile load_again(const Invocation& call) {
  const std::string path = call.operand().value_or("");
  if (std::filesystem::exists(path) && !std::filesystem::is_regular_file(path)) {
    throw UsageError{std::format("'{}' is not a regular file", path)};
  }
  return load(call);
}

int run_command(const Invocation& call) {
  const auto parse_limit = [](const config::Node& node) {
    return config::parse_duration(node, config::Zero::allowed);
  };
  const auto listen = call.value("listen");
  const RunOptions options{.time_limit = parse_flag(call, "for", parse_limit),
                           .report_path = call.value("report"),
                           .listen = listen ? std::optional{parse_address(*listen)} : std::nullopt,
                           .trace_path = call.value("trace"),
                           .quiet = call.has("quiet"),
                           .reload = [&call] { return load_again(call); }};
  return run(load(call), options);
}

// A file is often checked on another machine than the one with its data, so obstacles only warn.
int validate_command(const Invocation& call) {
  const config::PipelineFile file = load(call);
  for (const std::string& obstacle : file.obstacles()) {
    print_error("warning: " + obstacle);
  }
  print(std::format("valid: {} stages\n", file.stages().size()));
  return exit_success;
}

int graph_command(const Invocation& call) {
  const bool dot = chosen_format(call, {"mermaid", "dot"}) == "dot";
  print(dot ? dot_diagram(load(call)) : mermaid_diagram(load(call)));
  return exit_success;
}

int schema_command(const Invocation& call) {
  print(config::json_schema(call.registry()) + '\n');
  return exit_success;
}

int types_command(const Invocation& call) {
  const bool markdown = chosen_format(call, {"text", "markdown"}) == "markdown";
  const auto style = markdown ? config::TextStyle::markdown : config::TextStyle::plain;
  const auto& name = call.operand();
  if (!name) {
    print(config::reference(call.registry(), style));
  } else if (const auto type = call.registry().find(*name)) {
    print(config::reference(*type, style));
  } else {
    throw UsageError{
        std::format("unknown type '{}'{}", *name, config::suggest(*name, call.registry().names()))};
  }
  return exit_success;
}

template <void (*Show)(const monitor::Address&)>
int ask_command(const Invocation& call) {
  Show(parse_address(call.operand().value_or(usual_port)));
  return exit_success;
}

int manual_command(const Invocation& /*call*/) {
  print(manual(commands()));
  return exit_success;
}

}  // namespace

std::vector<Command> commands() {
  return {
      {"run",
       "FILE",
       "Run a pipeline until its sources end",
       run_command,
       {{"for", "DURATION", "Stop after this time, such as 5s, as a signal would"},
        {"report", "FILE", "Write the final report there, as JSON"},
        {"listen", "[HOST:]PORT", "Serve a dashboard and metrics; HOST defaults to loopback"},
        {"trace", "FILE", "Write a trace for Perfetto there, at the end"},
        {"quiet", "", "Show no progress and no summary", "q"}}},
      {"validate", "FILE", "Check a pipeline file, and touch nothing", validate_command},
      {"graph",
       "FILE",
       "Draw a pipeline",
       graph_command,
       {{"format", "NAME", "mermaid (the default) or dot"}}},
      {"schema", "", "Print a JSON Schema of pipeline files, for editors", schema_command},
      {"types",
       "[TYPE]",
       "Describe the stage types and their options",
       types_command,
       {{"format", "NAME", "text (the default) or markdown"}}},
      {"top", "[ADDRESS]", "Watch a pipeline that listens there, or on 7332", ask_command<top>},
      {"stacks", "[ADDRESS]", "Show what such a pipeline's busy workers are doing",
       ask_command<stacks>},
      {"manual", "", "Print the manual page, in roff", manual_command},
  };
}

}  // namespace seda::cli
