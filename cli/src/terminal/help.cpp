#include "help.hpp"

#include <format>

#include "exit_status.hpp"

namespace seda::cli {
namespace {

// A format string for the name of the program, its commands and its exit statuses.
constexpr const char* overview_form =
    R"(Runs pipelines of stages, each with a bounded queue and a self-sizing pool.

Usage: {0} COMMAND [OPTIONS]

Commands:
{1}
Exit status:
{2}
'{0} COMMAND --help' shows its options, and '{0} --version' the version.
)";

// A format string for the version, the commands and the exit statuses.
constexpr const char* manual_form = R"(.TH SEDA 1 "" "seda {0}" "User Commands"
.SH NAME
seda \- run pipelines of stages with bounded queues and self-sizing pools
.SH SYNOPSIS
.B seda
.I COMMAND
.RI [ OPTIONS ]
.br
.B seda
.RI [ COMMAND ]
.B \-\-help
.br
.B seda \-\-version
.SH DESCRIPTION
A pipeline file lists stages in YAML.
Each stage has its own bounded queue and its own threads,
whose number follows the load.
.B seda types
describes every stage type and option.
.SH COMMANDS
{1}.SH SIGNALS
SIGINT and SIGTERM end the sources and drain the queues, for up to
.BR shutdown_timeout .
A second signal ends that wait.
SIGHUP reads the pipeline file again, and applies changed limits.
.SH EXIT STATUS
{2}.SH FILES
These are under the prefix where seda is installed, such as
.IR /usr .
.TP
.I share/seda/examples
Pipeline files, and a sample log.
.TP
.I share/doc/seda
The whole manual, in Markdown.
.SH EXAMPLES
Print the requests that went wrong in the sample log, as JSON:
.PP
.EX
cd /usr/share/seda
seda run examples/access_log.yaml
.EE
)";

std::string spelling(const Flag& flag) {
  const std::string short_form = flag.letter.empty() ? "" : std::format("-{}, ", flag.letter);
  return std::format("{}--{}{}{}", short_form, flag.name, flag.value.empty() ? "" : " ",
                     flag.value);
}

std::string spelling(const Command& command) {
  return std::format("{}{}{}", command.name, command.operand.empty() ? "" : " ", command.operand);
}

std::string help_entry(std::string_view term, std::string_view meaning) {
  return std::format("  {:<22}{}\n", term, meaning);
}

// Escapes hyphens, since roff may typeset a bare one as a character that a shell does not accept.
std::string manual_entry(std::string_view term, std::string_view meaning) {
  std::string escaped;
  for (const char c : term) {
    escaped += c == '-' ? std::string{"\\-"} : std::string{c};
  }
  return std::format(".TP\n.B {}\n{}.\n", escaped, meaning);
}

template <class Entry>
std::string status_entries(Entry entry) {
  std::string text;
  for (const auto& [number, meaning] : exit_statuses) {
    text += entry(std::to_string(number), meaning);
  }
  return text;
}

template <class Entry>
std::string flag_entries(const Command& command, Entry entry) {
  std::string text;
  for (const Flag& flag : command.flags) {
    text += entry(spelling(flag), flag.help);
  }
  return text;
}

}  // namespace

std::string overview(std::string_view program, const std::vector<Command>& commands) {
  std::string entries;
  for (const Command& command : commands) {
    entries += help_entry(spelling(command), command.summary);
  }
  return std::format(overview_form, program, entries, status_entries(help_entry));
}

std::string help(std::string_view program, const Command& command) {
  return std::format("{}.\n\nUsage: {} {} [OPTIONS]\n\nOptions:\n{}{}", command.summary, program,
                     spelling(command), flag_entries(command, help_entry),
                     help_entry(spelling(help_flag), help_flag.help));
}

std::string manual(const std::vector<Command>& commands) {
  std::string entries;
  for (const Command& command : commands) {
    entries += manual_entry("seda " + spelling(command), command.summary);
    if (!command.flags.empty()) {
      entries += std::format(".RS\n{}.RE\n", flag_entries(command, manual_entry));
    }
  }
  return std::format(manual_form, SEDA_VERSION, entries, status_entries(manual_entry));
}

}  // namespace seda::cli
