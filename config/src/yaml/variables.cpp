#include "variables.hpp"

#include <cstdlib>
#include <format>

namespace seda::config {
namespace {

constexpr int deepest_default = 8;
constexpr std::size_t most_added = std::size_t{16} << 20;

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
  throw std::invalid_argument{std::format("'${{{}:-' has no closing brace", name)};
}

class Expander {
 public:
  Expander(const Environment& environment, Problems& problems)
      : environment_{environment}, problems_{problems} {}

  void visit(Node& node) {
    node.expanded = node.text.contains("${");
    if (!problems_.attempt(node.mark, [&] { node.text = expand(node.text, 0); })) {
      problems_.silence(node.mark);
    }
    for (Node& child : node.children) {
      visit(child);
    }
  }

 private:
  std::string expand(std::string_view text, int depth) {
    std::string result;
    for (std::size_t sign = text.find('$'); sign != std::string_view::npos; sign = text.find('$')) {
      result += text.substr(0, sign);
      text.remove_prefix(sign);
      if (const auto reference = reference_at(text)) {
        result += value_of(*reference, depth);
        text.remove_prefix(reference->length);
      } else {
        result += '$';
        text.remove_prefix(text.starts_with("$$") ? 2 : 1);
      }
    }
    return result.append(text);
  }

  std::string value_of(const Reference& reference, int depth) {
    const auto value = environment_(reference.name);
    if (reference.fallback && (!value || value->empty())) {
      if (depth == deepest_default) {
        throw std::invalid_argument{
            std::format("defaults are nested more than {} deep", deepest_default)};
      }
      return expand(*reference.fallback, depth + 1);
    }
    if (!value) {
      throw std::invalid_argument{std::format(
          "the variable {0} is not set; set it, or write ${{{0}:-default}}", reference.name)};
    }
    if (added_ += value->size(); added_ > most_added) {
      throw std::invalid_argument{
          std::format("variables add more than {} MiB to the file", most_added >> 20)};
    }
    return *value;
  }

  const Environment& environment_;
  Problems& problems_;
  std::size_t added_ = 0;
};

}  // namespace

std::optional<std::string> process_environment(const std::string& name) {
  const char* value = std::getenv(name.c_str());  // NOLINT(concurrency-mt-unsafe): it only reads.
  return value != nullptr ? std::optional<std::string>{value} : std::nullopt;
}

void expand_variables(Node& node, const Environment& environment, Problems& problems) {
  Expander{environment, problems}.visit(node);
}

}  // namespace seda::config
