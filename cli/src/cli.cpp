#include "seda/cli/cli.hpp"

#include <algorithm>
#include <filesystem>
#include <format>
#include <system_error>

#include "commands.hpp"
#include "exit_status.hpp"
#include "invocation.hpp"
#include "process.hpp"
#include "seda/config/isolate.hpp"
#include "seda/config/suggest.hpp"
#include "terminal/console.hpp"
#include "terminal/help.hpp"

namespace seda::cli {
namespace {

Command find_command(const std::string& name) {
  std::vector<std::string> names;
  for (const Command& command : commands()) {
    if (command.name == name) {
      return command;
    }
    names.emplace_back(command.name);
  }
  throw UsageError{std::format("unknown command '{}'{}", name, config::suggest(name, names))};
}

int dispatch(const std::string& program, const std::vector<std::string>& words,
             const config::Registry& registry) {
  if (words.empty()) {
    print_error(overview(program, commands()));
    return exit_usage;
  }
  const std::string& word = words.front();
  if (word == "--version") {
    print("seda " SEDA_VERSION "\n");
  } else if (word == "--help" || word == "-h" || word == "help") {
    print(overview(program, commands()));
  } else {
    const Command command = find_command(word);
    const Invocation call{command, {words.begin() + 1, words.end()}, registry};
    if (!call.has(help_flag.name)) {
      return command.act(call);
    }
    print(help(program, command));
  }
  return exit_success;
}

}  // namespace

int main(int argc, const char* const* argv, const config::Registry& registry) {
  child_main(argc, argv, registry);
  prepare_process();
  const std::string program = argc > 0 ? std::filesystem::path{argv[0]}.filename() : "seda";
  const auto fail = [&](const std::exception& error, int status) {
    print_error(std::format("{}: {}", program, error.what()));
    return status;
  };
  try {
    return dispatch(program, {argv + std::min(argc, 1), argv + argc}, registry);
  } catch (const config::ConfigError& error) {
    print_error(error.what());
    return exit_usage;
  } catch (const UsageError& error) {
    return fail(error, exit_usage);
  } catch (const std::system_error& error) {
    return error.code() == std::errc::broken_pipe ? exit_success : fail(error, exit_failure);
  } catch (const std::exception& error) {
    return fail(error, exit_failure);
  }
}

}  // namespace seda::cli
