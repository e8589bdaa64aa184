#pragma once

// A table of options is the one description of them: it validates files, supplies the defaults, and
// is the source of `seda schema`, `seda types` and the reference page.

#include <any>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "seda/config/node.hpp"

namespace seda::config {

struct Option;

// What an option's value can be.
struct Kind {
  std::string name;    // As the reference shows it.
  std::string schema;  // As a JSON Schema.

  // Throws a ConfigError, or a std::invalid_argument to complain about the node as a whole.
  std::function<std::any(const Node&)> parse;

  std::shared_ptr<const std::vector<Option>>
      members{};  // If the value is a mapping of further options.
};

struct Option {
  // Special values for `default_value`.
  static constexpr const char* required = "(required)";
  static constexpr const char* none = "";

  std::string name;
  Kind kind;
  std::string default_value;  // In YAML.
  std::string help;
};

using Options = std::vector<Option>;

// The checked values of a table of options.
class Settings {
 public:
  // Throws a ConfigError with every problem in the mapping. `owner` names it in messages.
  static Settings read(const Node& map, const Options& options, std::string_view owner);

  // The value or the default. `T` is the type that the option's kind documents.
  template <class T>
  [[nodiscard]] const T& get(std::string_view name) const {
    const T* value = std::any_cast<T>(&entry(name).value);
    if (value == nullptr) {
      throw std::logic_error{"the option '" + std::string{name} + "' has no value of that type"};
    }
    return *value;
  }

  // For an option with no default.
  template <class T>
  [[nodiscard]] std::optional<T> find(std::string_view name) const {
    return entry(name).value.has_value() ? std::optional{get<T>(name)} : std::nullopt;
  }

  // Whether the file sets the option.
  [[nodiscard]] bool given(std::string_view name) const { return entry(name).given; }

  // Where the file sets the option, or else where the mapping is.
  [[nodiscard]] Mark mark(std::string_view name) const { return entry(name).mark; }

  // Sets a value that does not come from the file. A value from the file wins.
  void provide(const std::string& name, std::any value) {
    if (Entry& known = entries_[name]; !known.given) {
      known.value = std::move(value);
    }
  }

  [[noreturn]] void reject(std::string_view name, std::string message) const {
    throw ConfigError{mark(name), std::move(message)};
  }

 private:
  struct Entry {
    std::any value;
    Mark mark;
    bool given = false;
  };

  [[nodiscard]] const Entry& entry(std::string_view name) const;

  std::map<std::string, Entry, std::less<>> entries_;
};

}  // namespace seda::config
