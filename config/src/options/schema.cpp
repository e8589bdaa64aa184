#include <algorithm>
#include <format>

#include "record_kinds.hpp"
#include "schema_parts.hpp"
#include "seda/config/reference.hpp"
#include "seda/stages/detail/joined.hpp"
#include "tables.hpp"

namespace seda::config {
namespace schema {

std::string quote(std::string_view text) {
  std::string json;
  Value::string(text).append_json(json);
  return json;
}

std::string any_of(const std::vector<std::string>& schemas) {
  return std::format(R"({{"anyOf":[{}]}})", joined(schemas, ","));
}

std::string one_word_of(const std::vector<std::string>& words) {
  std::vector<std::string> quoted(words.size());
  std::ranges::transform(words, quoted.begin(), quote);
  return std::format(R"({{"enum":[{}]}})", joined(quoted, ","));
}

std::string or_variable(const std::string& schema) {
  return any_of({schema, R"({"type":"string","pattern":"\\$\\{"})"});
}

std::string list_of(const std::string& item) {
  return std::format(R"({{"type":"array","minItems":1,"items":{}}})", item);
}

std::string one_or_list_of(const std::string& item) { return any_of({item, list_of(item)}); }

std::string map_of(const std::string& value) {
  return std::format(R"({{"type":"object","minProperties":1,"additionalProperties":{}}})", value);
}

std::string object(const Options& options, std::string_view extra) {
  std::vector<std::string> properties;
  std::vector<std::string> required;
  for (const Option& option : options) {
    properties.push_back(std::format(R"({}:{{"description":{},"allOf":[{}]}})", quote(option.name),
                                     quote(option.help), option.kind.schema));
    if (option.default_value == Option::required) {
      required.push_back(quote(option.name));
    }
  }
  return std::format(
      R"({{{}"type":"object","additionalProperties":false,"required":[{}],"properties":{{{}}}}})",
      extra, joined(required, ","), joined(properties, ","));
}

}  // namespace schema

std::string json_schema(const Registry& registry) {
  std::vector<std::string> cases;
  for (const auto& type : registry.types()) {
    cases.push_back(std::format(
        R"({{"if":{{"required":["type"],"properties":{{"type":{{"const":{}}}}}}},"then":{}}})",
        schema::quote(type->name), schema::object(all_options(*type))));
  }
  const std::string stage = std::format(
      R"({{"type":"object","required":["type"],"properties":{{"type":{}}},"allOf":[{}]}})",
      schema::one_word_of(registry.names()), joined(cases, ","));
  return schema::object(
      top_level_options(),
      std::format(
          R"("$schema":"http://json-schema.org/draft-07/schema#","title":"seda pipeline file",)"
          R"("definitions":{{"stage":{},"condition":{}}},"patternProperties":{{"^x-":true}},)",
          stage, condition_schema()));
}

}  // namespace seda::config
