#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "history.hpp"
#include "seda/monitor/client.hpp"
#include "seda/stages/detail/tap.hpp"

namespace seda::monitor {

// What the server has at each path. Not thread-safe.
class Pages {
 public:
  Pages(detail::Tap tap, History& history, std::vector<std::string> secrets);

  Response answer(std::string_view path);

 private:
  Response status();
  Response health(bool readiness);
  Response stacks();

  detail::Tap tap_;
  History& history_;
  std::vector<std::string> secrets_;  // Longest first, since one may contain another.
  std::string stacks_;
  TimePoint stacks_fresh_until_;
};

}  // namespace seda::monitor
