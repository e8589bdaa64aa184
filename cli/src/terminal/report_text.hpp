#pragma once

#include <string>

#include "seda/stages/report.hpp"

namespace seda::cli {

// For people: a row for each stage, and a last line about the whole.
std::string report_table(const Report& report);

}  // namespace seda::cli
