#include "config/src/isolate/child_protocol.hpp"

#include <stdexcept>

#include "seda/builtin/encoding.hpp"
#include "targets.hpp"

namespace fuzz {
namespace {

namespace protocol = seda::config::protocol;

// `recode` decodes a line and encodes it again.
bool check_message(std::string_view input, std::string (*recode)(std::string_view)) {
  const auto line = unless<std::logic_error>([&] { return recode(input); });
  if (line) {
    require(line->find('\n') == line->size() - 1, "a message is one line");
    require(recode(*line) == *line, "a message comes back as it was");
  }
  return line.has_value();
}

std::string recode_greeting(std::string_view line) {
  return protocol::encode(protocol::decode_greeting(line));
}

std::string recode_request(std::string_view line) {
  const auto [call, event] = protocol::decode_request(line);
  require(call <= protocol::Call::flush, "a call is a known one");
  return protocol::encode(call, event);
}

std::string recode_reply(std::string_view line) {
  const protocol::Reply reply = protocol::decode_reply(line, {});
  require(reply.status <= protocol::Status::output_closed, "a status is a known one");
  return protocol::encode(reply);
}

}  // namespace

bool child_protocol(std::string_view input) {
  const std::string text = seda::builtin::repair_utf8(input);
  const protocol::Reply reply = protocol::decode_reply(
      protocol::encode({.reason = std::string{input}, .lines = {std::string{input}}}), {});
  require(reply.reason == text && reply.lines == std::vector{text}, "any words reach the parent");

  const bool greeting = check_message(input, recode_greeting);
  const bool request = check_message(input, recode_request);
  return check_message(input, recode_reply) || greeting || request;
}

}  // namespace fuzz
