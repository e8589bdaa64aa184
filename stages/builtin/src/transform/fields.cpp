#include "seda/builtin/fields.hpp"

#include <algorithm>
#include <format>
#include <ranges>
#include <stdexcept>

#include "field_sets.hpp"

namespace seda::builtin {
namespace {

using Renames = std::vector<std::pair<FieldPath, FieldPath>>;

bool stays_in_place(const Renames::value_type& rename) {
  return !rename.first.nested() && !rename.second.nested();
}

// The elements after one that leaves an array move up, so a new name that is in the same array
// would hit the wrong element.
void check_positions_hold(const Record& record, const FieldPath& from, const Renames& renames) {
  const std::span parent = std::span{from.keys()}.first(from.keys().size() - 1);
  for (const FieldPath& to : renames | std::views::values) {
    if (to.keys().size() <= parent.size() ||
        !std::ranges::equal(parent, to.keys() | std::views::take(parent.size()))) {
      continue;
    }
    Record scratch;
    const auto container = FieldPath{std::ranges::to<std::vector>(parent)}.find(record, scratch);
    if (container && container->kind() == Value::Kind::array) {
      throw std::invalid_argument{std::format(
          "rename: '{}' leaves the array that '{}' is in; use `set` to copy within an array",
          from.spelling(), to.spelling())};
    }
  }
}

Record renamed(const Record& record, const Renames& renames) {
  Record result{record.origin(), record.bytes()};
  for (const Field field : record) {
    const auto from = std::ranges::find_if(renames, [&](const auto& rename) {
      return !rename.first.nested() && rename.first.keys().front() == field.key;
    });
    if (from == renames.end()) {
      result.append(field.key, field.value);
    } else if (stays_in_place(*from)) {
      result.append(from->second.keys().front(), field.value);
    }
  }
  result.merge_duplicates();
  std::vector<FieldPath> nested;
  for (const auto& [from, to] : renames) {
    if (from.nested()) {
      check_positions_hold(record, from, renames);
      nested.push_back(from);
    }
  }
  erase_fields(result, nested);
  // This also lets a renamed field win over one that had its new name already.
  Record scratch;
  Record other;
  for (const auto& [from, to] : renames) {
    if (const auto value = from.find(record, scratch); value && to.find(result, other) != value) {
      to.set(result, *value);
    }
  }
  return result;
}

}  // namespace

Record Fields::operator()(const Record& record) const {
  Record result = record;
  for (const auto& [field, value] : set) {
    field.set(result, value.render(record).view());
  }
  if (!rename.empty()) {
    result = renamed(result, rename);
  }
  erase_fields(result, remove);
  if (keep) {
    result = only_fields(result, *keep);
  }
  return result;
}

}  // namespace seda::builtin
