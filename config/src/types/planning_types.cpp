// The built-in types for trying a pipeline out.

#include "builtin_types.hpp"
#include "options/schema_parts.hpp"
#include "options/text_kinds.hpp"
#include "seda/builtin/generate.hpp"
#include "seda/builtin/simulate.hpp"

namespace seda::config {
namespace {

std::optional<std::uint64_t> find_count(const Settings& settings, std::string_view name) {
  return settings.find<std::int64_t>(name);
}

builtin::Generate make_generate(const Settings& settings) {
  const auto rate = settings.find<double>("rate");
  return {.count = find_count(settings, "count"),
          .period_seconds =
              rate ? 1 / *rate : to_seconds(settings.find<Duration>("every").value_or(Duration{})),
          .message = settings.get<std::string>("message")};
}

builtin::Simulate make_simulate(const Settings& settings) {
  return builtin::Simulate{{.cpu = settings.get<Duration>("cpu"),
                            .sleep = settings.get<Duration>("sleep"),
                            .slots = find_count(settings, "slots").value_or(0),
                            .thrash = find_count(settings, "thrash").value_or(0),
                            .fail_every = find_count(settings, "fail_every").value_or(0),
                            .hang_every = find_count(settings, "hang_every").value_or(0)}};
}

}  // namespace

StageType generate_type() {
  const Kind message{"text", schema::scalar, [](const Node& node) {
                       const std::string text{Value::string(parse_text(node)).text()};
                       return node.expanded ? text
                                            : without_fields(text);  // A variable holds data.
                     }};
  StageType type = source_type(
      "generate", "Emits `{seq: 1..., message: ...}`, as fast as it is taken unless it is paced.",
      {
          {"count", kind::integer(0), Option::none,
           "How many events. Without it, there is no end."},
          {"rate", kind::rate(), Option::none, "How often, such as `1000/s`."},
          {"every", kind::duration(Zero::refused), Option::none, "The time between two events."},
          {"message", message, "''", "The text of every event."},
      },
      make_generate);
  type.check = [](const Settings& settings) {
    if (settings.given("rate") && settings.given("every")) {
      settings.reject("every", "give 'rate' or 'every', not both");
    }
  };
  type.continuity = [](const Settings& settings) {
    return settings.given("count") ? Continuity::none : Continuity::endless;
  };
  type.may_restart = false;
  return needing_a_reader(std::move(type));
}

StageType simulate_type() {
  return stage_type(
      "simulate", "Stands in for a component when planning capacity, and passes each event on.",
      Concurrency::parallel,
      {
          {"cpu", kind::duration(), "0s", "The CPU time that each event burns."},
          {"sleep", kind::duration(), "0s", "How long each event then sleeps."},
          {"slots", kind::integer(1), Option::none, "How many events can sleep at once."},
          {"thrash", kind::integer(1), Option::none,
           "With n events inside, the sleep is multiplied by 1 + (n / thrash)²."},
          {"fail_every", kind::integer(1), Option::none, "One event in this many fails."},
          {"hang_every", kind::integer(1), Option::none, "One event in this many never returns."},
      },
      make_simulate);
}

StageType discard_type() {
  return sink_type("discard", "Counts events and lets them go.", Concurrency::parallel, {},
                   [](const Settings&) { return [](const Record&) {}; });
}

}  // namespace seda::config
