#include "seda/builtin/template.hpp"

#include <boost/algorithm/string/trim.hpp>
#include <stdexcept>

namespace seda::builtin {

Template::Template(std::string_view text) {
  text = Value::string(text).text();
  for (std::size_t open = text.find("{{"); open != std::string_view::npos; open = text.find("{{")) {
    open = text.find_first_not_of('{', open);  // In `{{{a}}}`, the outer braces are text.
    const std::size_t close = text.find("}}", open);
    if (close == std::string_view::npos) {
      throw std::invalid_argument{"the template has a '{{' with no '}}'"};
    }
    const std::string name =
        boost::trim_copy(std::string{text.substr(open, close - open)}, std::locale::classic());
    placeholders_.push_back({std::string{text.substr(0, open - 2)}, std::string_view{name}});
    text.remove_prefix(close + 2);
  }
  constant_ = OwnedValue{{Value::Kind::string, text}};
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
