#pragma once

#include <optional>
#include <utility>
#include <vector>

#include "seda/builtin/field_path.hpp"
#include "seda/builtin/template.hpp"

namespace seda::builtin {

// Reshapes a record, by these steps in this order.
struct Fields {
  Record operator()(const Record& record) const;

  std::vector<std::pair<FieldPath, Template>> set{};      // Templates see the incoming record.
  std::vector<std::pair<FieldPath, FieldPath>> rename{};  // All at once, so two can swap.
  std::vector<FieldPath> remove{};
  std::optional<std::vector<FieldPath>> keep{};
};

}  // namespace seda::builtin
