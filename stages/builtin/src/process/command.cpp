#include "seda/builtin/command.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <boost/algorithm/string/split.hpp>
#include <cstdlib>
#include <filesystem>
#include <format>
#include <span>

#include "seda/stages/errors.hpp"

namespace seda::builtin {
namespace {

namespace fs = std::filesystem;
using Words = std::span<const std::string>;

bool is_shell(const std::string& word) {
  constexpr auto shells = std::to_array<std::string_view>(
      {"sh", "ash", "bash", "csh", "dash", "fish", "ksh", "mksh", "rbash", "tcsh", "zsh"});
  return std::ranges::count(shells, fs::path{word}.filename().native()) > 0;
}

// How many of a shell's arguments it takes as options or as code. Unless `surely_run`, the shell's
// name may be mere data, as in `grep sh FILE`, so it counts as a shell only with `-c`.
std::size_t count_code(Words arguments, bool surely_run) {
  bool has_script = false;
  std::size_t options = 0;
  while (options < arguments.size() &&
         (arguments[options].starts_with('-') || arguments[options].starts_with('+'))) {
    const std::string& option = arguments[options++];
    if (option.starts_with("--")) {
      has_script = has_script || option.starts_with("--command");
      options += option == "--rcfile" || option == "--init-file" ? 1U : 0U;
    } else {
      has_script = has_script || option.contains('c');
      options += option.find_first_of("oO") != std::string::npos ? 1U : 0U;
    }
  }
  return has_script || surely_run ? std::min(options + 1, arguments.size()) : 0;
}

// Whether a program takes the argument after `option` as code.
bool announces_code(const std::string& program, std::string_view option) {
  constexpr auto pairs =
      std::to_array<std::pair<std::string_view, std::string_view>>({{"env", "-S"},
                                                                    {"flock", "-c"},
                                                                    {"node", "-e"},
                                                                    {"perl", "-e"},
                                                                    {"python", "-c"},
                                                                    {"python3", "-c"},
                                                                    {"ruby", "-e"},
                                                                    {"runuser", "-c"},
                                                                    {"script", "-c"},
                                                                    {"su", "-c"}});
  const std::string name = fs::path{program}.filename();
  return std::ranges::count(pairs, std::pair{std::string_view{name}, option}) > 0;
}

bool is_program(const fs::path& path) {
  std::error_code ignored;
  return fs::is_regular_file(path, ignored) && ::access(path.c_str(), X_OK) == 0;
}

}  // namespace

Command::Command(const std::vector<std::string>& words) {
  if (words.empty() || words.front().empty()) {
    throw std::invalid_argument{"a command needs a program"};
  }
  program_ = words.front();
  for (const std::string& word : words) {
    if (word.contains('\0')) {
      throw std::invalid_argument{"a command cannot hold a NUL character"};
    }
    words_.emplace_back(word);
  }
  if (words_.front().has_fields()) {
    throw std::invalid_argument{
        "a field must not choose the program; name it, and pass the field as an argument, as in "
        "[gzip, '{{path}}']"};
  }
  for (std::size_t i = 0; i < words.size(); ++i) {
    const std::size_t code =
        is_shell(words[i]) ? count_code(Words{words}.subspan(i + 1), i == 0) : 0;
    const bool announced = i + 1 < words.size() && announces_code(program_, words[i]);
    if (std::ranges::any_of(std::span{words_}.subspan(i + 1, announced ? 1 : code),
                            &Template::has_fields)) {
      throw std::invalid_argument{
          "the field's text would be run as code; pass it after the script, as in "
          R"([sh, -c, 'gzip < "$1"', sh, '{{path}}'])"};
    }
  }
}

bool Command::has_fields() const { return std::ranges::any_of(words_, &Template::has_fields); }

std::string Command::locate() const {
  if (program_.contains('/')) {
    if (!is_program(program_)) {
      throw std::runtime_error{
          std::format("the program '{}' is missing or not executable", program_)};
    }
    return fs::absolute(program_);
  }
  // NOLINTNEXTLINE(concurrency-mt-unsafe): seda never sets it.
  const char* const path = std::getenv("PATH");
  std::vector<std::string> folders;
  boost::split(folders, std::string{path != nullptr ? path : "/usr/bin:/bin"},
               [](char c) { return c == ':'; });
  for (const std::string& folder : folders) {
    if (const fs::path candidate = fs::path{folder} / program_; is_program(candidate)) {
      return fs::absolute(candidate);
    }
  }
  throw std::runtime_error{std::format("there is no program '{}' on the PATH", program_)};
}

std::vector<std::string> Command::render(const Record& record) const try {
  std::vector<std::string> arguments;
  arguments.reserve(words_.size());
  for (const Template& word : words_) {
    if (arguments.emplace_back(word.render(record).view().text()).contains('\0')) {
      throw PermanentError{"a field holds a NUL character, which no argument can"};
    }
  }
  return arguments;
} catch (const std::out_of_range& missing) {
  throw PermanentError{missing.what()};
}

}  // namespace seda::builtin
