#include "json.hpp"

#include <simdjson.h>

#include <format>
#include <stdexcept>
#include <string>
#include <utility>

#include "json_faults.hpp"
#include "seda/builtin/number.hpp"

namespace seda::builtin {
namespace {

namespace ondemand = simdjson::ondemand;
using Kind = Value::Kind;

constexpr int deepest_nesting = 512;

// Past this size of document, a thread gives its buffers back instead of keeping them.
constexpr std::size_t largest_kept = std::size_t{1} << 20;

[[noreturn]] void invalid(const std::string& why) { throw std::invalid_argument{why}; }

std::string_view trim_end(std::string_view token) {
  while (!token.empty() && static_cast<unsigned char>(token.back()) <= ' ' &&
         std::string_view{" \t\r\n"}.contains(token.back())) {
    token.remove_suffix(1);
  }
  return token;
}

// simdjson's on-demand interface checks only what is asked for, so this visits every value. Its
// other interface would check them all, but would lose the spelling of numbers.
class Reader {
 public:
  bool read(Record& record, std::string_view json) {
    // Wrapped in an array, a lone scalar is a value like any other, and trailing text is noticed.
    text_.reserve(json.size() + 2 + simdjson::SIMDJSON_PADDING);
    text_.assign(1, '[').append(json).push_back(']');
    ondemand::document document = parser_.iterate(text_.data(), text_.size(), text_.capacity());
    int values = 0;
    bool object = false;
    for (ondemand::value value : document.get_array()) {
      ++values;
      object = value.type() == ondemand::json_type::object;
      if (object) {
        append_members(record, value.get_object());
      } else {
        record.append("value", convert(value));
      }
    }
    if (values != 1 || document.current_location().error() != simdjson::OUT_OF_BOUNDS) {
      invalid("it is not exactly one value");
    }
    return object;
  }

  Record read_elements(std::string_view array) {
    text_.reserve(array.size() + simdjson::SIMDJSON_PADDING);
    text_.assign(array);
    ondemand::document document = parser_.iterate(text_.data(), text_.size(), text_.capacity());
    Record elements{{}, array.size()};
    std::size_t position = 0;
    for (ondemand::value value : document.get_array()) {
      elements.append(std::to_string(position++), convert(value));
    }
    return elements;
  }

  [[nodiscard]] bool oversized() const { return text_.capacity() > largest_kept; }

 private:
  void append_members(Record& record, ondemand::object object) {
    for (ondemand::field field : object) {
      const std::string_view key = field.unescaped_key();
      record.append(key, convert(field.value()));
    }
  }

  // Valid until the next call.
  Value convert(ondemand::value value) {
    const ondemand::json_type type = value.type();
    if (type != ondemand::json_type::object && type != ondemand::json_type::array) {
      return scalar(value, type);
    }
    nested_.clear();
    compact(value, 1);
    return {type == ondemand::json_type::object ? Kind::object : Kind::array, nested_};
  }

  static Value scalar(ondemand::value value, ondemand::json_type type) {
    const std::string_view token = trim_end(value.raw_json_token());
    if (type == ondemand::json_type::string) {
      if (token.contains('\\')) {
        return {Kind::string, value.get_string().value()};
      }
      value.get_raw_json_string().value();  // Consumes the string, or it could pass for a key.
      return {Kind::string, token.substr(1, token.size() - 2)};
    }
    if (token == "true" || token == "false") {
      return {Kind::boolean, token};
    }
    if (token == "null") {
      return Value::null();
    }
    if (const auto number = Number::parse(token); !number || !number->is_json()) {
      invalid(Value{Kind::string, token}.excerpt() + " is not a value");
    }
    return {Kind::number, token};
  }

  void compact(ondemand::value value, int depth) {
    if (depth > deepest_nesting) {
      invalid(std::format("it is nested more than {} deep", deepest_nesting));
    }
    const ondemand::json_type type = value.type();
    if (type == ondemand::json_type::object) {
      nested_ += '{';
      for (ondemand::field field : value.get_object()) {
        Value{Kind::string, field.unescaped_key().value()}.append_json(nested_);
        nested_ += ':';
        compact(field.value(), depth + 1);
        nested_ += ',';
      }
      close('}');
    } else if (type == ondemand::json_type::array) {
      nested_ += '[';
      for (ondemand::value element : value.get_array()) {
        compact(element, depth + 1);
        nested_ += ',';
      }
      close(']');
    } else {
      scalar(value, type).append_json(nested_);
    }
  }

  void close(char bracket) {
    if (nested_.back() == ',') {
      nested_.pop_back();
    }
    nested_ += bracket;
  }

  ondemand::parser parser_;
  std::string text_;
  std::string nested_;
};

Reader& reader_for(std::string_view json) {
  thread_local std::unique_ptr<Reader> reader;
  if (!reader || (reader->oversized() && json.size() < largest_kept / 2)) {
    reader = std::make_unique<Reader>();
  }
  return *reader;
}

[[noreturn]] void reject_json(std::string_view json, const char* parsers_words) {
  const std::string why = explain_invalid_json(json).value_or(parsers_words);
  throw std::invalid_argument{
      std::format("invalid JSON: {}: {}", Value{Kind::string, json}.excerpt(), why)};
}

}  // namespace

bool append_parsed_json(Record& record, std::string_view json) {
  try {
    return reader_for(json).read(record, json);
  } catch (const simdjson::simdjson_error& error) {
    reject_json(json, error.what());
  } catch (const std::invalid_argument& error) {
    reject_json(json, error.what());
  }
}

Record elements_of(std::string_view array) { return reader_for(array).read_elements(array); }

}  // namespace seda::builtin
