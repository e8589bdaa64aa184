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
  if (value.kind() == Kind::null || operand.kind() == Kind::null) {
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

// Passes if `test(field, value)` does.
template <class Test>
Condition on_field(FieldPath field, Test test) {
  return [field = std::move(field), test = std::move(test)](const Record& record) {
    Record scratch;
    return test(field, field.find(record, scratch).value_or(Value::null()));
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

Condition compare(FieldPath field, Relation relation, Template operand) {
  if (!operand.has_fields()) {
    return compare(std::move(field), relation, operand.render({}).view());
  }
  return [field = std::move(field), relation, operand = std::move(operand)](const Record& record) {
    Record scratch;
    const Value value = field.find(record, scratch).value_or(Value::null());
    return holds(field, value, relation, operand.render(record).view());
  };
}

Condition is_in(FieldPath field, const std::vector<Template>& operands) {
  std::vector<OwnedValue> constants;
  std::vector<Condition> tests;
  for (const Template& operand : operands) {
    if (operand.has_fields()) {
      tests.push_back(compare(field, Relation::eq, operand));
    } else {
      constants.push_back(operand.render({}));
    }
  }
  tests.push_back(is_in(std::move(field), std::move(constants)));
  return tests.size() == 1 ? tests.front() : any_of(std::move(tests));
}

Condition matches(FieldPath field, Regex regex) {
  return on_field(std::move(field), [regex = std::move(regex)](const FieldPath&, Value value) {
    return is_text_or_number(value) && regex.search(value.text());
  });
}

Condition exists(FieldPath field, bool wanted) {
  return [field = std::move(field), wanted](const Record& record) {
    Record scratch;
    return field.find(record, scratch).has_value() == wanted;
  };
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
