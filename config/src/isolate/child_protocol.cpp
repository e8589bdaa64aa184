#include "child_protocol.hpp"

#include <algorithm>

#include "seda/builtin/encoding.hpp"
#include "seda/builtin/unsigned_field.hpp"

namespace seda::config::protocol {
namespace {

class Writer {
 public:
  void add(const Record& part) {
    part.append_json(line_);
    line_ += '\t';
  }

  std::string finish() {
    line_.back() = '\n';
    return std::move(line_);
  }

 private:
  std::string line_;
};

class Reader {
 public:
  explicit Reader(std::string_view line) : rest_{line} {}

  [[nodiscard]] bool done() const { return rest_.empty(); }

  Record next(Origin origin = {}) {
    const std::string_view part = rest_.substr(0, rest_.find('\t'));
    rest_.remove_prefix(std::min(part.size() + 1, rest_.size()));
    return Record::from_json(part, origin);
  }

 private:
  std::string_view rest_;
};

using builtin::set_unsigned;
using builtin::unsigned_at;

// `Choice` is an enumeration or bool.
template <class Choice>
void set_choice(Record& record, std::string_view key, Choice choice) {
  set_unsigned(record, key, static_cast<std::uint64_t>(choice));
}

template <class Choice>
Choice choice_at(const Record& record, std::string_view key, Choice last) {
  return static_cast<Choice>(unsigned_at(record, key, static_cast<std::uint64_t>(last)));
}

std::string text_at(const Record& record, std::string_view key) {
  return std::string{record.at(key).text()};
}

void add_node(Writer& writer, const Node& node) {
  Record part;
  set_choice(part, "shape", node.shape);
  part.set("text", node.text);
  set_choice(part, "quoted", node.quoted);
  part.set("key", node.key);
  set_choice(part, "clipped", node.clipped);
  set_unsigned(part, "children", node.children.size());
  writer.add(part);
  for (const Node& child : node.children) {
    add_node(writer, child);
  }
}

Node read_node(Reader& reader) {
  const Record part = reader.next();
  Node node{.shape = choice_at(part, "shape", Node::Shape::map),
            .text = text_at(part, "text"),
            .quoted = choice_at(part, "quoted", true),
            .key = text_at(part, "key"),
            .clipped = choice_at(part, "clipped", true)};
  for (auto left = unsigned_at(part, "children"); left > 0; --left) {
    node.children.push_back(read_node(reader));
  }
  return node;
}

}  // namespace

std::string encode(const Greeting& greeting) {
  Writer writer;
  Record head;
  head.set("type", greeting.type);
  writer.add(head);
  add_node(writer, greeting.settings);
  return writer.finish();
}

Greeting decode_greeting(std::string_view line) {
  Reader reader{line};
  return {text_at(reader.next(), "type"), read_node(reader)};
}

std::string encode(Call call, const Record& event) {
  Writer writer;
  Record head;
  set_choice(head, "call", call);
  head.set("path", builtin::repair_utf8(event.origin().path));
  set_unsigned(head, "line", event.origin().line);
  writer.add(head);
  writer.add(event);
  return writer.finish();
}

Request decode_request(std::string_view line) {
  Reader reader{line};
  const Record head = reader.next();
  return {choice_at(head, "call", Call::flush),
          reader.next({head.at("path").text(), unsigned_at(head, "line")})};
}

std::string encode(const Reply& reply) {
  Writer writer;
  Record head;
  set_choice(head, "status", reply.status);
  head.set("reason", builtin::repair_utf8(reply.reason));
  set_choice(head, "has_flush", reply.has_flush);
  writer.add(head);
  for (const std::string& line : reply.lines) {
    Record part;
    part.set("line", builtin::repair_utf8(line));
    writer.add(part);
  }
  for (const auto& [output, event] : reply.events) {
    Record part;
    set_unsigned(part, "output", output);
    writer.add(part);
    writer.add(event);
  }
  return writer.finish();
}

Reply decode_reply(std::string_view line, Origin origin) {
  Reader reader{line};
  const Record head = reader.next();
  Reply reply{choice_at(head, "status", Status::output_closed), text_at(head, "reason"),
              choice_at(head, "has_flush", true)};
  while (!reader.done()) {
    if (const Record part = reader.next(); part.find("line")) {
      reply.lines.push_back(text_at(part, "line"));
    } else {
      reply.events.emplace_back(unsigned_at(part, "output"), reader.next(origin));
    }
  }
  return reply;
}

}  // namespace seda::config::protocol
