#include "yaml_errors.hpp"

#include <yaml-cpp/exceptions.h>

#include <algorithm>
#include <format>
#include <map>

namespace seda::config {
namespace {

std::string_view hint_for(const std::string& message) {
  namespace text = YAML::ErrorMsg;
  const std::map<std::string, std::string_view> hints{
      {text::BLOCK_ENTRY, R"(; a lone "-" needs its quotes)"},
      {text::UNKNOWN_ANCHOR, "; a value that starts with '*' needs quotes"},
      {text::END_OF_MAP_FLOW, "; a '}' or a comma is missing, or a value needs quotes"},
      {text::END_OF_SEQ_FLOW, "; a ']' or a comma is missing, or a value needs quotes"},
      {text::INVALID_ESCAPE, "; write a regex in single quotes"},
      {text::MAP_VALUE, "; check the indentation, and that each ':' is followed by a plain space"},
      {text::UNKNOWN_TOKEN, "; a value cannot start with '`', '@' or '%' unless it is in quotes"},
  };
  const auto found = std::ranges::find_if(
      hints, [&](const auto& hint) { return message.starts_with(hint.first); });
  return found != hints.end() ? found->second : "";
}

// Inside `{...}` or `[...]`, yaml-cpp ends an unquoted value at a `?`, `[` or `{`.
bool is_cut_short(const std::string& message, std::string_view rest) {
  namespace text = YAML::ErrorMsg;
  if (message == text::UNKNOWN_TOKEN) {
    return rest.starts_with('?');
  }
  return (message == text::END_OF_MAP_FLOW || message == text::END_OF_SEQ_FLOW) &&
         rest.find_first_of("?[{") == 0;
}

}  // namespace

ConfigError tab_error(int line) {
  return {Mark{line, 1}, "a tab is used for indentation; YAML needs spaces"};
}

ConfigError syntax_error(Mark mark, const std::string& message, const SourceText& source) {
  for (const int line : {mark.line, mark.line - 1, mark.line + 1}) {
    if (source.indented_with_tab(line)) {
      return tab_error(line);
    }
  }
  if (const std::string_view rest = source.from(mark); is_cut_short(message, rest)) {
    return {mark,
            std::format("invalid YAML: inside {{...}} or [...], a value with '{}' in it needs "
                        "quotes, as {} does; put the whole value in single quotes",
                        rest.front(), rest.front() == '{' ? "a ${VARIABLE}" : "a regex or a URL")};
  }
  return {mark, std::format("invalid YAML: {}{}", message, hint_for(message))};
}

}  // namespace seda::config
