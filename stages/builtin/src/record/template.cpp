#include "seda/builtin/template.hpp"

#include <algorithm>
#include <boost/algorithm/string/trim.hpp>
#include <stdexcept>
#include <utility>

namespace seda::builtin {

namespace {

constexpr std::string_view escaped_braces = R"({{"{{"}})";

}  // namespace

std::string_view Template::first_field_in(std::string_view text) {
  for (std::size_t open = text.find("{{"); open != std::string_view::npos;
       open = text.find("{{", open + 1)) {
    const std::size_t end = text.find_first_of(R"({}"\)", open + 2);
    if (end != std::string_view::npos && end > open + 2 && text.substr(end).starts_with("}}")) {
      return text.substr(open, end + 2 - open);
    }
  }
  return {};
}

bool Template::appears_in(std::string_view text) {
  return !first_field_in(text).empty() || text.contains(escaped_braces);
}

Template::Template(std::string_view text) {
  text = Value::string(text).text();
  std::string plain;  // The text since the last placeholder.
  for (std::size_t open = text.find("{{"); open != std::string_view::npos; open = text.find("{{")) {
    // In `{{{a}}}`, the outer braces are text.
    open = std::min(text.find_first_not_of('{', open), text.size()) - 2;
    plain += text.substr(0, open);
    text.remove_prefix(open);
    const std::size_t close = text.find("}}");
    if (close == std::string_view::npos) {
      throw std::invalid_argument{
          R"(the template has a '{{' with no '}}'; for the braces themselves, write {{"{{"}})"};
    }
    if (text.starts_with(escaped_braces)) {
      plain += "{{";
    } else {
      const std::string name =
          boost::trim_copy(std::string{text.substr(2, close - 2)}, std::locale::classic());
      placeholders_.push_back({std::exchange(plain, {}), std::string_view{name}});
    }
    text.remove_prefix(close + 2);
  }
  constant_ = OwnedValue{{Value::Kind::string, plain.append(text)}};
}

OwnedValue Template::render(const Record& record) const {
  if (placeholders_.empty()) {
    return constant_;
  }
  Record scratch;
  const std::string_view tail = constant_.view().text();
  if (placeholders_.size() == 1 && placeholders_.front().text_before.empty() && tail.empty()) {
    return OwnedValue{placeholders_.front().field.at(record, scratch)};
  }
  std::string text;
  for (const auto& [text_before, field] : placeholders_) {
    text.append(text_before).append(field.at(record, scratch).text());
  }
  return OwnedValue{{Value::Kind::string, text.append(tail)}};
}

}  // namespace seda::builtin
