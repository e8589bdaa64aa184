#include "child_protocol.hpp"

#include <stdexcept>

#include "seda/builtin/encoding.hpp"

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

template <class Number>
void set_number(Record& record, std::string_view key, Number number) {
  record.set(key, static_cast<std::int64_t>(number));
}

template <class Number>
Number get_number(const Record& record, std::string_view key) {
  return static_cast<Number>(std::stoull(std::string{record.at(key).text()}));
}

std::string get_text(const Record& record, std::string_view key) {
  return std::string{record.at(key).text()};
}

void add_node(Writer& writer, const Node& node) {
  Record part;
  set_number(part, "shape", node.shape);
  part.set("text", node.text);
  set_number(part, "quoted", node.quoted);
  part.set("key", node.key);
  set_number(part, "children", node.children.size());
  writer.add(part);
  for (const Node& child : node.children) {
    add_node(writer, child);
  }
}

Node read_node(Reader& reader) {
  const Record part = reader.next();
  Node node{.shape = get_number<Node::Shape>(part, "shape"),
            .text = get_text(part, "text"),
            .quoted = get_number<bool>(part, "quoted"),
            .key = get_text(part, "key")};
  for (auto left = get_number<std::size_t>(part, "children"); left > 0; --left) {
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
  return {get_text(reader.next(), "type"), read_node(reader)};
}

std::string encode(Call call, const Record& event) {
  Writer writer;
  Record head;
  set_number(head, "call", call);
  head.set("path", builtin::repair_utf8(event.origin().path));
  set_number(head, "line", event.origin().line);
  writer.add(head);
  writer.add(event);
  return writer.finish();
}

Request decode_request(std::string_view line) {
  Reader reader{line};
  const Record head = reader.next();
  return {get_number<Call>(head, "call"),
          reader.next({head.at("path").text(), get_number<std::uint64_t>(head, "line")})};
}

std::string encode(const Reply& reply) {
  Writer writer;
  Record head;
  set_number(head, "status", reply.status);
  head.set("reason", builtin::repair_utf8(reply.reason));
  set_number(head, "has_flush", reply.has_flush);
  writer.add(head);
  for (const std::string& line : reply.lines) {
    Record part;
    part.set("line", builtin::repair_utf8(line));
    writer.add(part);
  }
  for (const auto& [output, event] : reply.events) {
    Record part;
    set_number(part, "output", output);
    writer.add(part);
    writer.add(event);
  }
  return writer.finish();
}

Reply decode_reply(std::string_view line, Origin origin) {
  Reader reader{line};
  const Record head = reader.next();
  Reply reply{get_number<Status>(head, "status"), get_text(head, "reason"),
              get_number<bool>(head, "has_flush")};
  while (!reader.done()) {
    if (const Record part = reader.next(); part.find("line")) {
      reply.lines.push_back(get_text(part, "line"));
    } else {
      reply.events.emplace_back(get_number<std::size_t>(part, "output"), reader.next(origin));
    }
  }
  return reply;
}

}  // namespace seda::config::protocol
