#include "modes.hpp"

#include <format>

#include "record_kinds.hpp"
#include "seda/builtin/number.hpp"
#include "stage_options.hpp"

namespace seda::config {
namespace {

using builtin::FieldPath;

// Hashes the field's text, so 7 and "7" are one key.
auto key_in(FieldPath field) {
  return [field = std::move(field)](const Record& record) {
    Record scratch;
    return std::hash<std::string_view>{}(field.at(record, scratch).text());
  };
}

auto priority_in(FieldPath field) {
  return [field = std::move(field)](const Record& record) {
    Record scratch;
    const std::optional<Value> value = field.find(record, scratch);
    if (!value || value->kind() == Value::Kind::null) {
      return 0.0;
    }
    if (const auto number = builtin::Number::parse(value->text())) {
      return number->to_double();
    }
    throw std::invalid_argument{std::format("priority: the field '{}' is {}, which is not a number",
                                            field.spelling(), value->excerpt())};
  };
}

void check_field_options(const StageType& type, const Settings& settings) {
  for (const char* option : {"key", "priority"}) {
    if (!settings.given(option)) {
      continue;
    }
    if (type.input != EventKind::of<Record>()) {
      settings.reject(option, std::format("'{}' names a field, and a '{}' stage takes {}", option,
                                          type.name, type.input.name()));
    }
    if (settings.given("ordered") && settings.get<bool>("ordered")) {
      settings.reject(option, std::format("give '{}' or 'ordered: true', not both", option));
    }
  }
  if (settings.given("key") && settings.given("priority")) {
    settings.reject("priority", "give 'key' or 'priority', not both");
  }
}

Mode mode_of(const StageType& type, const Settings& settings) {
  if (is_dedicated(settings)) {
    return Mode::dedicated;
  }
  if (type.concurrency == Concurrency::parallel) {
    const bool in_order = !settings.given("key") && !settings.given("priority");
    return in_order && settings.get<bool>("ordered") ? Mode::ordered : Mode::parallel;
  }
  StageOptions options;
  apply(settings, options);
  if (options.workers != Workers{} && options.workers != Workers{1}) {
    settings.reject("workers", std::format("a '{}' stage has exactly one worker", type.name));
  }
  return Mode::serial;
}

}  // namespace

const Options& mode_options() {
  static const Kind field{"field", field_schema(), parse_field};
  static const Options options{
      {"ordered", kind::boolean(), "true", "Whether output keeps the order of the input."},
      {"key", field, Option::none,
       "In its place: events with the same value here keep their order, and are never handled at "
       "once. An event without the field fails. A stage that is serial ignores it. With children "
       "that stay, a key keeps its child."},
      {"priority", field, Option::none,
       "In its place: the highest number here goes first, and lower ones still get a turn. An "
       "event without the field has 0."},
  };
  return options;
}

seda::detail::Discipline discipline_of(const StageType& type, const Settings& settings) {
  if (!type.has_inputs) {
    return {};
  }
  check_field_options(type, settings);
  const Mode mode = mode_of(type, settings);
  if (const auto field = settings.find<FieldPath>("priority")) {
    return ModeFor<Record>{priority(priority_in(*field), mode)}.discipline();
  }
  // One worker keeps every key in order anyway.
  if (const auto field = settings.find<FieldPath>("key"); field && mode == Mode::parallel) {
    return ModeFor<Record>{keyed(key_in(*field))}.discipline();
  }
  return {mode};
}

}  // namespace seda::config
