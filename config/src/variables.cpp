#include "variables.hpp"

#include <fmt/core.h>

#include <cstdlib>

namespace seda::config {
namespace {

constexpr std::string_view name_characters =
    "0123456789_abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";

struct Reference {
  std::string name;
  std::optional<std::string_view> fallback;
  std::size_t length;
};

// `text` starts with a dollar sign.
std::optional<Reference> reference_at(std::string_view text) {
  const std::size_t end = text.find_first_not_of(name_characters, 2);
  if (!text.starts_with("${") || end == std::string_view::npos || end == 2 || text[2] <= '9') {
    return std::nullopt;
  }
  std::string name{text.substr(2, end - 2)};
  if (text[end] == '}') {
    return Reference{std::move(name), std::nullopt, end + 1};
  }
  if (!text.substr(end).starts_with(":-")) {
    return std::nullopt;
  }
  int depth = 1;  // A default may hold braces, as a regex or a template does.
  for (std::size_t at = end + 2; at < text.size(); ++at) {
    depth += static_cast<int>(text[at] == '{') - static_cast<int>(text[at] == '}');
    if (depth == 0) {
      return Reference{std::move(name), text.substr(end + 2, at - end - 2), at + 1};
    }
  }
  throw std::invalid_argument{fmt::format("'${{{}:-' has no closing brace", name)};
}

std::string expand(std::string_view text, const Environment& environment, int depth) {
  constexpr int deepest_default = 8;
  if (depth > deepest_default) {
    throw std::invalid_argument{
        fmt::format("defaults are nested more than {} deep", deepest_default)};
  }
  std::string result;
  for (std::size_t sign = text.find('$'); sign != std::string_view::npos; sign = text.find('$')) {
    result += text.substr(0, sign);
    text.remove_prefix(sign);
    const auto reference = reference_at(text);
    if (!reference) {
      result += '$';
      text.remove_prefix(text.starts_with("$$") ? 2 : 1);
      continue;
    }
    const auto value = environment(reference->name);
    if (reference->fallback && value.value_or("").empty()) {
      result += expand(*reference->fallback, environment, depth + 1);
    } else if (value) {
      result += *value;
    } else {
      throw std::invalid_argument{fmt::format(
          "the variable {0} is not set; set it, or write ${{{0}:-default}}", reference->name)};
    }
    text.remove_prefix(reference->length);
  }
  return result.append(text);
}

}  // namespace

std::optional<std::string> process_environment(const std::string& name) {
  const char* value = std::getenv(name.c_str());  // NOLINT(concurrency-mt-unsafe): it only reads.
  return value != nullptr ? std::optional<std::string>{value} : std::nullopt;
}

void expand_variables(Node& node, const Environment& environment, Problems& problems) {
  if (!problems.attempt(node.mark, [&] { node.text = expand(node.text, environment, 0); })) {
    problems.silence(node.mark);
  }
  for (Node& child : node.children) {
    expand_variables(child, environment, problems);
  }
}

}  // namespace seda::config
