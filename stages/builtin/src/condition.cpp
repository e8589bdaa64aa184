#include "seda/builtin/condition.hpp"

#include <algorithm>
#include <format>
#include <stdexcept>

#include "seda/builtin/number.hpp"

namespace seda::builtin {
namespace {

using Kind = Value::Kind;

bool is_text_or_number(Value value) { return value.is_string() || value.kind() == Kind::number; }

std::optional<Number> as_number(Value value) {
  return is_text_or_number(value) ? Number::parse(value.text()) : std::nullopt;
}

bool equal(Value a, Value b) {
  if (a.kind() != Kind::number && b.kind() != Kind::number) {
    return a == b;
  }
  return as_number(a) == as_number(b);
}

std::partial_ordering order(const FieldPath& field, Value value, Value operand) {
  const auto left = as_number(value);
  const auto right = as_number(operand);
  if (left && right) {
    return *left <=> *right;
  }
  if (value.is_string() && operand.is_string() && !right) {
    return value.text() <=> operand.text();
  }
  if (value.kind() == Kind::null) {
    return std::partial_ordering::unordered;
  }
  throw std::invalid_argument{std::format("the field '{}' is {}, which cannot be compared with {}",
                                          field.spelling(), value.excerpt(), operand.excerpt())};
}

bool holds(const FieldPath& field, Value value, Relation relation, Value operand) {
  switch (relation) {
    case Relation::eq: return equal(value, operand);
    case Relation::ne: return !equal(value, operand);
    case Relation::lt: return std::is_lt(order(field, value, operand));
    case Relation::le: return std::is_lteq(order(field, value, operand));
    case Relation::gt: return std::is_gt(order(field, value, operand));
    case Relation::ge: return std::is_gteq(order(field, value, operand));
  }
  return false;
}

// Passes if the field is there and passes `test(field, value)`.
template <class Test>
Condition on_field(FieldPath field, Test test) {
  return [field = std::move(field), test = std::move(test)](const Record& record) {
    Record scratch;
    const auto value = field.find(record, scratch);
    return value && test(field, *value);
  };
}

}  // namespace

Condition compare(FieldPath field, Relation relation, Value operand) {
  return on_field(std::move(field),
                  [relation, owned = OwnedValue{operand}](const FieldPath& path, Value value) {
                    return holds(path, value, relation, owned.view());
                  });
}

Condition is_in(FieldPath field, std::vector<OwnedValue> operands) {
  return on_field(
      std::move(field), [operands = std::move(operands)](const FieldPath&, Value value) {
        return std::ranges::any_of(
            operands, [&](const OwnedValue& operand) { return equal(value, operand.view()); });
      });
}

Condition matches(FieldPath field, Regex regex) {
  return on_field(std::move(field), [regex = std::move(regex)](const FieldPath&, Value value) {
    return is_text_or_number(value) && regex.search(value.text());
  });
}

Condition exists(FieldPath field, bool wanted) {
  Condition present = on_field(std::move(field), [](const FieldPath&, Value) { return true; });
  return wanted ? present : std::not_fn(present);
}

Condition all_of(std::vector<Condition> conditions) {
  return [conditions = std::move(conditions)](const Record& record) {
    return std::ranges::all_of(conditions, [&](const Condition& test) { return test(record); });
  };
}

Condition any_of(std::vector<Condition> conditions) {
  return [conditions = std::move(conditions)](const Record& record) {
    return std::ranges::any_of(conditions, [&](const Condition& test) { return test(record); });
  };
}

}  // namespace seda::builtin
