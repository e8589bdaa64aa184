#pragma once

#include <string>

#include "seda/stages/report.hpp"

namespace test {

struct Conversion {
  std::string out;
  std::string failed;
  seda::Report report;
};

// Runs `input`, as the file `in`, through `read` and then through stages with the given options,
// such as "type: parse, format: json". Collects what comes out, and all failures.
Conversion convert(const std::string& input, const std::vector<std::string>& stages,
                   const std::string& read_options = "");

}  // namespace test
