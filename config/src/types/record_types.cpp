// The built-in types that look inside records.

#include <algorithm>
#include <array>
#include <format>
#include <set>

#include "builtin_types.hpp"
#include "options/record_kinds.hpp"
#include "options/schema_parts.hpp"
#include "seda/builtin/fields.hpp"
#include "seda/builtin/parse.hpp"
#include "seda/builtin/select.hpp"
#include "seda/config/suggest.hpp"

namespace seda::config {
namespace {

using builtin::FieldPath;
using builtin::Fields;
using builtin::Parse;
using builtin::Regex;
using builtin::Route;

// A mapping from fields to what `parse` makes of each value.
template <class ParseValue>
Kind by_field(const std::string& value_schema, ParseValue parse) {
  return {"mapping", schema::map_of(value_schema), [parse](const Node& node) {
            return parse_map(node, [&](const Node& entry) {
              return std::pair{parse_field_key(entry), parse(entry)};
            });
          }};
}

Kind field_list() {
  return {"list of fields", schema::one_or_list_of(field_schema()),
          [](const Node& node) { return parse_list(node, parse_field); }};
}

// The option's value, or an empty one.
template <class T>
void read_into(T& target, const Settings& settings, std::string_view name) {
  target = settings.find<T>(name).value_or(T{});
}

Regex parse_capturing_regex(const Node& node) {
  Regex regex = parse_regex(node);
  if (regex.named_groups().empty()) {
    throw std::invalid_argument{"the regex has no named group, such as (?<status>\\d+)"};
  }
  return regex;
}

Parse make_parse(const Settings& settings) {
  Parse parse{.regex = settings.find<Regex>("regex"), .field = settings.get<FieldPath>("field")};
  read_into(parse.types, settings, "types");
  return parse;
}

void check_parse(const Settings& settings) {
  const Parse parse = make_parse(settings);
  const auto format = settings.find<std::string>("format");
  if (format == "json" && parse.regex) {
    settings.reject("regex", "give 'format: json' or 'regex', not both");
  }
  if (!parse.regex) {
    if (format != "json") {
      settings.reject("format", "a 'parse' stage needs 'format: json' or a 'regex'");
    }
    return;
  }
  std::vector<std::string> groups;
  for (const Regex::Group& group : parse.regex->named_groups()) {
    groups.push_back(group.name);
  }
  for (const auto& [field, type] : parse.types) {
    if (std::ranges::find(groups, field.spelling()) == groups.end()) {
      settings.reject("types", std::format("types: the regex has no group '{}'{}", field.spelling(),
                                           suggest(field.spelling(), groups)));
    }
  }
}

Route parse_routes(const Node& node) {
  return {parse_map(node, [](const Node& entry) {
    if (entry.key.empty() || entry.key == "other" || entry.key == "failed") {
      throw ConfigError{entry.key_mark, std::format("a route cannot be named '{}'", entry.key)};
    }
    return std::pair{entry.key, parse_condition(entry)};
  })};
}

builtin::Template parse_template(const Node& node) {
  const OwnedValue value = parse_value(node);
  if (!node.is_scalar() && value.view().text().contains("{{")) {
    throw std::invalid_argument{
        "a template cannot stand inside a list or mapping; set 'outer.inner' instead"};
  }
  return value.view().is_string() ? builtin::Template{value.view().text()}
                                  : builtin::Template{value.view()};
}

Fields make_fields(const Settings& settings) {
  Fields fields{.keep = settings.find<std::vector<FieldPath>>("keep")};
  read_into(fields.set, settings, "set");
  read_into(fields.rename, settings, "rename");
  read_into(fields.remove, settings, "remove");
  return fields;
}

}  // namespace

StageType parse_type() {
  static const std::vector<std::string> type_names{"int", "float", "bool"};
  const auto parse_field_type = [](const Node& node) {
    return static_cast<builtin::FieldType>(parse_choice(node, type_names));
  };
  StageType type = stage_type(
      "parse", "Removes a field of text and merges what it holds into the record.",
      Concurrency::parallel,
      {
          {"format", kind::choice({"json", "regex"}), Option::none,
           "With `json`, a value that is not an object becomes the field `value`."},
          {"regex",
           {"regex", schema::scalar, parse_capturing_regex},
           Option::none,
           "A PCRE2 pattern whose named groups become fields."},
          {"field", {"field", field_schema(), parse_field}, "message", "The field to parse."},
          {"types",
           by_field(schema::or_variable(schema::one_word_of(type_names)), parse_field_type),
           Option::none,
           "The fields to convert, each to `int`, `float` or `bool`. `-` and empty text become "
           "null."},
      },
      make_parse);
  type.check = check_parse;
  return needing_a_reader(std::move(type));
}

StageType filter_type() {
  return needing_a_reader(
      stage_type("filter", "Keeps the events that match.", Concurrency::parallel,
                 {{"where",
                   {"condition", condition_reference, parse_condition},
                   Option::required,
                   "What an event must match."}},
                 [](const Settings& settings) {
                   return builtin::Filter{settings.get<builtin::Condition>("where")};
                 }));
}

StageType route_type() {
  StageType type = detail::new_type(
      "route", "Sends each event to the first `NAME.ROUTE` that matches, else to `NAME.other`.",
      {{"routes",
        {"mapping", schema::map_of(condition_reference), parse_routes},
        Option::required,
        "A condition for each route."}},
      Concurrency::parallel, {});
  type.outputs = [](const Settings& settings) { return settings.get<Route>("routes").outputs(); };
  type.build = [](const Settings& settings, Site site) {
    const auto& route = settings.get<Route>("routes");
    return build_split(std::move(site), route.outputs(), route);
  };
  return needing_a_reader(std::move(type));
}

StageType fields_type() {
  StageType type = stage_type(
      "fields", "Reshapes a record: first `set`, then `rename`, `remove` and `keep`.",
      Concurrency::parallel,
      {
          {"set", by_field("true", parse_template), Option::none,
           "A value for each field. In text, `{{field}}` is filled in from the incoming record."},
          {"rename", by_field(field_schema(), parse_field), Option::none,
           "A new name for each field."},
          {"remove", field_list(), Option::none, "The fields to remove."},
          {"keep", field_list(), Option::none, "The only fields to keep."},
      },
      make_fields);
  type.check = [](const Settings& settings) {
    if (std::ranges::none_of(std::array{"set", "rename", "remove", "keep"},
                             [&](const char* name) { return settings.given(name); })) {
      settings.reject("set", "a 'fields' stage needs 'set', 'rename', 'remove' or 'keep'");
    }
    std::set<std::vector<std::string>> targets;
    const Fields fields = make_fields(settings);
    for (const auto& [from, to] : fields.rename) {
      if (!targets.insert(to.keys()).second) {
        settings.reject("rename",
                        std::format("rename: two fields would both become '{}'", to.spelling()));
      }
    }
  };
  return needing_a_reader(std::move(type));
}

}  // namespace seda::config
