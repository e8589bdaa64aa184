#pragma once

// The stages that choose where a record goes, and leave it as it is.

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "seda/builtin/condition.hpp"
#include "seda/stages/emit.hpp"

namespace seda::builtin {

// Keeps the records that match. For `graph.stage<Record>`.
struct Filter {
  void operator()(Record& record, Emit<Record>& emit) const {
    if (where(record)) {
      emit(std::move(record));
    }
  }

  Condition where;
};

// Sends each record to the first route that matches, else to `other`. For `graph.split<Record>`.
struct Route {
  void operator()(Record& record, Emit<Record>& emit) const {
    std::size_t output = 0;
    while (output < routes.size() && !routes[output].second(record)) {
      ++output;
    }
    emit.to(output, std::move(record));
  }

  [[nodiscard]] std::vector<std::string> outputs() const {
    std::vector<std::string> names(routes.size() + 1, "other");
    std::ranges::transform(routes, names.begin(), [](const auto& route) { return route.first; });
    return names;
  }

  std::vector<std::pair<std::string, Condition>> routes;
};

}  // namespace seda::builtin
