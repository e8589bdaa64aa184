#include "seda/config/reference.hpp"

#include <format>

#include "tables.hpp"

namespace seda::config {
namespace {

class Page {
 public:
  explicit Page(TextStyle style) : markdown_{style == TextStyle::markdown} {}

  void add_section(std::string_view title, std::string_view summary, const Options& options) {
    text_ += text_.empty() ? "" : "\n";
    text_ += markdown_ ? std::format("## {}\n\n{}\n", title, summary)
                       : std::format("{}\n  {}\n", title, summary);
    if (!options.empty()) {
      text_ += markdown_ ? "\n| Option | Value | Default | Meaning |\n|---|---|---|---|\n" : "\n";
      add_rows(options, "");
    }
  }

  void add_type(const StageType& type) {
    const bool serial = type.has_inputs && type.concurrency == Concurrency::serial;
    add_section(type.name, type.summary + (serial ? " It has one worker." : ""), type.options);
    if (!type.has_inputs && type.may_restart) {
      add_section("Every registered source", "These come on top of the options of its type.",
                  source_options());
    }
  }

  void add_shared() {
    add_section("Every stage that has inputs", "These come on top of the options of its type.",
                shared_options());
  }

  [[nodiscard]] const std::string& text() const { return text_; }

 private:
  void add_rows(const Options& options, const std::string& prefix) {
    for (const Option& option : options) {
      const std::string name = prefix + option.name;
      text_ += markdown_ ? markdown_row(name, option) : plain_row(name, option);
      if (option.kind.members) {
        add_rows(*option.kind.members, name + ".");
      }
    }
  }

  static bool has_default(const Option& option) {
    return option.default_value != Option::none && option.default_value != Option::required &&
           option.default_value != "{}";
  }

  static std::string markdown_row(const std::string& name, const Option& option) {
    const char* const otherwise = option.default_value == Option::required ? "required" : "";
    return std::format("| `{}` | {} | {} | {} |\n", name, option.kind.name,
                       has_default(option) ? std::format("`{}`", option.default_value) : otherwise,
                       option.help);
  }

  static std::string plain_row(const std::string& name, const Option& option) {
    const char* const otherwise = option.default_value == Option::required ? " (required)" : "";
    return std::format(
        "  {}: {}{}\n      {}\n", name, option.kind.name,
        has_default(option) ? std::format(" (default {})", option.default_value) : otherwise,
        option.help);
  }

  bool markdown_;
  std::string text_;
};

}  // namespace

std::string reference(const Registry& registry, TextStyle style) {
  Page page{style};
  page.add_section("Top level", "Keys that start with `x-` are ignored, and can hold anchors.",
                   top_level_options());
  page.add_shared();
  for (const auto& type : registry.types()) {
    page.add_type(*type);
  }
  return page.text();
}

std::string reference(const StageType& type, TextStyle style) {
  Page page{style};
  page.add_type(type);
  if (type.has_inputs) {
    page.add_shared();
  }
  return page.text();
}

}  // namespace seda::config
