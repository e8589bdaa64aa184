#include "message.hpp"

#include <charconv>
#include <cstdlib>
#include <span>

namespace seda::nats {
namespace {

std::string_view or_empty(const char* text) { return text != nullptr ? text : ""; }

std::string_view header(const Message& message, const char* name) {
  const char* value = nullptr;
  natsMsgHeader_Get(message.get(), name, &value);
  return or_empty(value);
}

void free_array(const char** array) { std::free(static_cast<void*>(array)); }

// nats.c does not tell how long the headers were, so this adds up their usual spelling.
std::size_t size_of_headers(natsMsg* message) {
  using Array = Owned<const char*, free_array>;
  const char** names = nullptr;
  int name_count = 0;
  if (natsMsgHeader_Keys(message, &names, &name_count) != NATS_OK) {
    return 0;
  }
  const Array owned_names{names};
  std::size_t size = std::string_view{"NATS/1.0\r\n\r\n"}.size();
  for (const std::string_view name : std::span{names, static_cast<std::size_t>(name_count)}) {
    const char** values = nullptr;
    int value_count = 0;
    natsMsgHeader_Values(message, name.data(), &values, &value_count);
    const Array owned_values{values};
    for (const std::string_view value : std::span{values, static_cast<std::size_t>(value_count)}) {
      size += name.size() + value.size() + std::string_view{": \r\n"}.size();
    }
  }
  return size;
}

}  // namespace

std::int64_t size_of(const Message& message) {
  return static_cast<std::int64_t>(or_empty(natsMsg_GetSubject(message.get())).size() +
                                   or_empty(natsMsg_GetReply(message.get())).size() +
                                   size_of_headers(message.get()) + payload_of(message).size());
}

std::uint64_t number_of(const Message& message) {
  const std::string_view subject = natsMsg_GetSubject(message.get());
  return to_number(subject.substr(subject.rfind('.') + 1));
}

Status status_of(const Message& message) {
  return {static_cast<int>(to_number(header(message, "Status"))), header(message, "Description")};
}

std::uint64_t to_number(std::string_view text) {
  std::uint64_t number = 0;
  std::from_chars(text.begin(), text.end(), number);
  return number;
}

}  // namespace seda::nats
