#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "record_kinds.hpp"
#include "schema_parts.hpp"
#include "seda/config/reference.hpp"
#include "tables.hpp"

namespace seda::config {
namespace schema {

std::string quote(std::string_view text) {
  std::string json;
  Value::string(text).append_json(json);
  return json;
}

std::string any_of(const std::vector<std::string>& schemas) {
  return fmt::format(R"({{"anyOf":[{}]}})", fmt::join(schemas, ","));
}

std::string one_word_of(const std::vector<std::string>& words) {
  std::vector<std::string> quoted(words.size());
  std::ranges::transform(words, quoted.begin(), quote);
  return fmt::format(R"({{"enum":[{}]}})", fmt::join(quoted, ","));
}

std::string or_variable(const std::string& schema) {
  return any_of({schema, R"({"type":"string","pattern":"\\$\\{"})"});
}

std::string list_of(const std::string& item) {
  return fmt::format(R"({{"type":"array","minItems":1,"items":{}}})", item);
}

std::string one_or_list_of(const std::string& item) { return any_of({item, list_of(item)}); }

std::string map_of(const std::string& value) {
  return fmt::format(R"({{"type":"object","minProperties":1,"additionalProperties":{}}})", value);
}

std::string object(const Options& options, std::string_view extra) {
  std::vector<std::string> properties;
  std::vector<std::string> required;
  for (const Option& option : options) {
    properties.push_back(fmt::format(R"({}:{{"description":{},"allOf":[{}]}})", quote(option.name),
                                     quote(option.help), option.kind.schema));
    if (option.default_value == Option::required) {
      required.push_back(quote(option.name));
    }
  }
  return fmt::format(
      R"({{{}"type":"object","additionalProperties":false,"required":[{}],"properties":{{{}}}}})",
      extra, fmt::join(required, ","), fmt::join(properties, ","));
}

}  // namespace schema

std::string json_schema(const Registry& registry) {
  std::vector<std::string> cases;
  for (const auto& type : registry.types()) {
    cases.push_back(fmt::format(
        R"({{"if":{{"required":["type"],"properties":{{"type":{{"const":{}}}}}}},"then":{}}})",
        schema::quote(type->name), schema::object(all_options(*type))));
  }
  const std::string stage = fmt::format(
      R"({{"type":"object","required":["type"],"properties":{{"type":{}}},"allOf":[{}]}})",
      schema::one_word_of(registry.names()), fmt::join(cases, ","));
  return schema::object(
      top_level_options(),
      fmt::format(
          R"("$schema":"http://json-schema.org/draft-07/schema#","title":"seda pipeline file",)"
          R"("definitions":{{"stage":{},"condition":{}}},"patternProperties":{{"^x-":true}},)",
          stage, condition_schema()));
}

}  // namespace seda::config
