#pragma once

#include <string>
#include <vector>

#include "seda/builtin/template.hpp"

namespace seda::builtin {

// A program and its arguments, which may hold `{{field}}`. A field's text stays within its
// argument.
class Command {
 public:
  // Throws std::invalid_argument if a field could choose the program or be run by a shell.
  explicit Command(const std::vector<std::string>& words);

  // The program's path, looked up in PATH. Throws std::runtime_error if the program is missing.
  [[nodiscard]] std::string locate() const;

  [[nodiscard]] const std::string& program() const { return program_; }
  [[nodiscard]] bool has_fields() const;

  // Throws PermanentError if a field is missing or cannot be an argument.
  [[nodiscard]] std::vector<std::string> render(const Record& record) const;

 private:
  std::string program_;
  std::vector<Template> words_;
};

}  // namespace seda::builtin
