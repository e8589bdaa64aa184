#include "seda/config/option.hpp"

#include <algorithm>
#include <format>

#include "seda/config/suggest.hpp"
#include "tables.hpp"
#include "yaml/yaml.hpp"

namespace seda::config {

std::any parse_default(const Option& option) {
  if (option.default_value == Option::none || option.default_value == Option::required) {
    return {};
  }
  return option.kind.parse(read_yaml(option.default_value));
}

Settings Settings::read(const Node& map, const Options& options, std::string_view owner) {
  if (!map.is_map()) {
    map.reject_as_not("a mapping");
  }
  Settings settings;
  Problems problems;
  std::vector<std::string> names;
  const Mark place = map.key.empty() ? map.mark : map.key_mark;
  for (const Option& option : options) {
    names.push_back(option.name);
    const Node* node = map.find(option.name);
    Entry& entry = settings.entries_[option.name];
    entry.given = node != nullptr;
    entry.mark = entry.given ? node->mark : place;
    if (entry.given) {
      problems.attempt(node->mark, [&] { entry.value = option.kind.parse(*node); });
    } else if (option.default_value == Option::required) {
      problems.add(place, std::format("{} needs '{}'", owner, option.name));
    } else {
      entry.value = parse_default(option);
    }
  }
  for (const Node& entry : map.children) {
    if (!problems.is_full() && !settings.entries_.contains(entry.key)) {
      problems.add(entry.key_mark, std::format("{} has no option '{}'{}", owner, entry.key,
                                               suggest(entry.key, names)));
    }
  }
  problems.raise();
  return settings;
}

const Settings::Entry& Settings::entry(std::string_view name) const {
  const auto found = entries_.find(name);
  if (found == entries_.end()) {
    throw std::logic_error{std::format("no option '{}' was declared", name)};
  }
  return found->second;
}

}  // namespace seda::config
