#pragma once

#include <string>
#include <string_view>

#include "seda/monitor/address.hpp"

namespace seda::monitor {

struct Response {
  unsigned status = 200;
  std::string body;
  std::string type = "text/plain; charset=utf-8";
};

// Gets a page from a Monitor. Throws std::runtime_error if there is no answer within ten seconds.
Response fetch(const Address& address, std::string_view path);

}  // namespace seda::monitor
