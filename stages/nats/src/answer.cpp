#include "answer.hpp"

#include <stdexcept>

#include "seda/builtin/record.hpp"

namespace seda::nats {
namespace {

constexpr int too_many_requests = 429;

Answer answer_in_error(const Record& error) {
  const std::uint64_t code = to_number(error.at("code").text());
  const auto detail = error.find("err_code");
  std::string reason{error.at("description").text()};
  // Two codes mislead. An account that is out of room gets a 400, and a message that is too large
  // for any file of the store gets a 503.
  const bool account_full = detail && to_number(detail->text()) == JSAccountResourcesExceededErr;
  const bool passing =
      code == too_many_requests || account_full || (code >= 500 && !reason.ends_with(" large"));
  return {passing ? Answer::Kind::later : Answer::Kind::refused, std::move(reason)};
}

}  // namespace

Answer Answer::in(const Message& reply) {
  const std::string_view json = payload_of(reply);
  if (json.starts_with(R"({"stream":)") && !json.contains(R"("error":)")) {
    return {Kind::stored};
  }
  try {
    return answer_in_error(Record::from_json(Record::from_json(json).at("error").text()));
  } catch (const std::logic_error&) {
    const Status status = status_of(reply);
    switch (status.code) {
      case Status::no_responders: return {Kind::no_stream};
      case too_many_requests: return {Kind::later, std::string{status.description}};
      default: return {Kind::foreign};
    }
  }
}

}  // namespace seda::nats
