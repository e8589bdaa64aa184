#include "invocation.hpp"

#include <boost/program_options.hpp>
#include <format>

#include "exit_status.hpp"

namespace seda::cli {
namespace {

namespace po = boost::program_options;

// An abbreviation that works today could become ambiguous in the next release.
constexpr int spelled_in_full =
    po::command_line_style::unix_style ^ po::command_line_style::allow_guessing;

void declare(po::options_description& options, const Flag& flag) {
  const std::string names =
      flag.letter.empty() ? std::string{flag.name} : std::format("{},{}", flag.name, flag.letter);
  if (flag.value.empty()) {
    options.add_options()(names.c_str(), "");
  } else {
    options.add_options()(names.c_str(), po::value<std::string>());
  }
}

}  // namespace

Invocation::Invocation(const Command& command, const std::vector<std::string>& arguments,
                       const config::Registry& registry) try
    : registry_{registry} {
  po::options_description options;
  declare(options, help_flag);
  for (const Flag& flag : command.flags) {
    declare(options, flag);
  }
  const po::parsed_options parsed =
      po::command_line_parser{arguments}.options(options).style(spelled_in_full).run();
  for (const po::option& option : parsed.options) {
    const std::string text = option.value.empty() ? "" : option.value.front();
    if (!option.string_key.empty()) {
      if (!values_.emplace(option.string_key, text).second) {
        throw UsageError{std::format("'--{}' is given twice", option.string_key)};
      }
    } else if (command.operand.empty() || operand_) {
      throw UsageError{std::format("'{}' is one argument too many", text)};
    } else {
      operand_ = text;
    }
  }
} catch (const po::error& error) {
  throw UsageError{error.what()};
}

std::optional<std::string> Invocation::value(std::string_view flag) const {
  const auto found = values_.find(flag);
  return found != values_.end() ? std::optional{found->second} : std::nullopt;
}

}  // namespace seda::cli
