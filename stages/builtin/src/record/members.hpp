#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "seda/builtin/record.hpp"

namespace seda::builtin {

// What an object or an array holds, unpacked into a record so that one piece of code can work on
// both. The elements of an array have the keys "0", "1" and so on.
struct Members {
  // Nothing unless the value is an object or an array.
  static std::optional<Members> of(std::optional<Value> value);

  // The key in `record` that a part of a field's name stands for. Only a position that counts
  // from the end of an array, such as "-1", is not its own key.
  [[nodiscard]] std::string key_for(const std::string& part) const;

  [[nodiscard]] OwnedValue pack() const;

  Record record{};
  bool is_array = false;
};

}  // namespace seda::builtin
