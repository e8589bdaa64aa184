#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "seda/config/stage_type.hpp"

namespace seda::config {

// The stage types that pipeline files can name. It starts with the built-in ones.
class Registry {
 public:
  Registry();

  // Throws std::invalid_argument if the name is taken, or if the table of options is faulty.
  void add(StageType type);

  // Null if there is no such type.
  [[nodiscard]] std::shared_ptr<const StageType> find(std::string_view name) const;

  [[nodiscard]] const auto& types() const { return types_; }
  [[nodiscard]] std::vector<std::string> names() const;

 private:
  std::vector<std::shared_ptr<const StageType>> types_;
};

}  // namespace seda::config
