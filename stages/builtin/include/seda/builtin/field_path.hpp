#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "seda/builtin/record.hpp"

namespace seda::builtin {

// Names a field of a record, or a value inside its objects and arrays.
class FieldPath {
 public:
  // `a.b` reaches into objects, `a.0` and `a.-1` into arrays, and `[a, b.c]` spells keys that hold
  // a dot. Each throws std::invalid_argument.
  // NOLINTBEGIN(google-explicit-constructor): a field is named by a plain string.
  FieldPath(std::string_view spelling);
  FieldPath(const char* spelling) : FieldPath{std::string_view{spelling}} {}
  // NOLINTEND(google-explicit-constructor)
  explicit FieldPath(std::vector<std::string> keys);

  // The value may refer to `scratch`.
  [[nodiscard]] std::optional<Value> find(const Record& record, Record& scratch) const;

  // The same, but throws std::out_of_range if the field is missing.
  [[nodiscard]] Value at(const Record& record, Record& scratch) const;

  // Creates any missing objects along the path. Throws std::invalid_argument if another kind of
  // value is in the way, or if a position is more than one past the end of its array.
  void set(Record& record, Value value) const;
  void erase(Record& record) const;

  [[nodiscard]] const std::vector<std::string>& keys() const { return keys_; }
  [[nodiscard]] bool nested() const { return keys_.size() > 1; }
  [[nodiscard]] std::string spelling() const;

 private:
  std::vector<std::string> keys_;
};

}  // namespace seda::builtin
