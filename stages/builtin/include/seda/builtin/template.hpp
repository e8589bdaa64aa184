#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "seda/builtin/field_path.hpp"

namespace seda::builtin {

// Text with `{{field}}` placeholders, or a constant. What is filled in is never read as a template.
// `{{"{{"}}` stands for two opening braces.
class Template {
 public:
  // These are for text that may hold braces for other reasons, as JSON, a regex or a glob does.
  // first_field_in() returns the first `{{field}}`, if any. appears_in() is true if there is one,
  // or a `{{"{{"}}`.
  static std::string_view first_field_in(std::string_view text);
  static bool appears_in(std::string_view text);

  // Throws std::invalid_argument.
  explicit Template(std::string_view text);
  explicit Template(Value constant) : constant_{constant} {}

  // A template that is one placeholder and nothing else keeps the kind of the field.
  // Throws std::out_of_range if a field is missing.
  [[nodiscard]] OwnedValue render(const Record& record) const;

  [[nodiscard]] bool has_fields() const { return !placeholders_.empty(); }

 private:
  struct Placeholder {
    std::string text_before;
    FieldPath field;
  };

  std::vector<Placeholder> placeholders_;
  OwnedValue constant_;  // The whole value, or the text after the last placeholder.
};

}  // namespace seda::builtin
