#pragma once

#include <exception>
#include <optional>
#include <string>

namespace seda {

// Why an event failed, was rejected or was abandoned.
struct Fault {
  std::string stage;
  std::string reason;
  unsigned attempts = 0;       // How often a handler began the event.
  std::exception_ptr error{};  // What the handler threw, if it did.
};

// What a stage's `failed` output carries.
template <class T>
struct Failure : Fault {
  std::optional<T> event;  // Empty if the handler had consumed it.
};

}  // namespace seda
