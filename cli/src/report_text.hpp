#pragma once

#include <string>

#include "seda/stages/report.hpp"

namespace seda::cli {

// For people: a row for each stage, and a last line about the whole.
std::string report_table(const Report& report);

// For programs, on one line.
std::string report_json(const Report& report);

}  // namespace seda::cli
