#include "seda/config/registry.hpp"

#include <algorithm>
#include <format>
#include <set>
#include <stdexcept>

#include "builtin_types.hpp"
#include "options/tables.hpp"

namespace seda::config {

StageType detail::new_type(std::string name, std::string summary, Options options,
                           Concurrency concurrency, std::vector<std::string> outputs) {
  return {.name = std::move(name),
          .summary = std::move(summary),
          .options = std::move(options),
          .concurrency = concurrency,
          .outputs = [outputs = std::move(outputs)](const Settings&) { return outputs; }};
}

Registry::Registry() {
  for (const StageType& type :
       {read_type(), generate_type(), pure(parse_type()), pure(filter_type()), pure(route_type()),
        pure(fields_type()), exec_type(), simulate_type(), write_type(), pure(discard_type()),
        nats_in_type(), nats_out_type()}) {
    types_.push_back(std::make_shared<StageType>(type));
  }
}

void Registry::add(StageType type) {
  const auto refuse = [&](std::string_view why) {
    throw std::invalid_argument{std::format("cannot register the type '{}': {}", type.name, why)};
  };
  if (type.name.empty() || find(type.name)) {
    refuse("the name is empty or taken");
  }
  if (!type.outputs || !type.build) {
    refuse("it needs `outputs` and `build`");
  }
  std::set<std::string> names;
  for (const Option& option : all_options(type)) {
    if (!names.insert(option.name).second) {
      refuse(std::format("it has the option '{}' already", option.name));
    }
    try {
      parse_default(option);
    } catch (const std::exception& error) {
      refuse(std::format("the default of '{}' is wrong: {}", option.name, error.what()));
    }
  }
  types_.push_back(std::make_shared<StageType>(std::move(type)));
}

std::shared_ptr<const StageType> Registry::find(std::string_view name) const {
  const auto found = std::ranges::find(types_, name, &StageType::name);
  return found == types_.end() ? nullptr : *found;
}

std::vector<std::string> Registry::names() const {
  std::vector<std::string> names(types_.size());
  std::ranges::transform(types_, names.begin(), &StageType::name);
  return names;
}

}  // namespace seda::config
