#include "seda/stages/report.hpp"

#include <algorithm>
#include <stdexcept>

namespace seda {

bool Report::ok() const {
  return !went_wrong() && total(&StageReport::abandoned) == 0 && unread.empty();
}

bool Report::went_wrong() const {
  return !errors.empty() || total(&StageReport::unhandled) > 0 ||
         std::ranges::any_of(stages, &StageReport::stuck);
}

const StageReport& Report::stage(std::string_view name) const {
  const auto found = std::ranges::find(stages, name, &StageReport::name);
  if (found == stages.end()) {
    throw std::out_of_range{"there is no stage named '" + std::string{name} + "'"};
  }
  return *found;
}

std::uint64_t Report::total(std::uint64_t StageReport::* count) const {
  std::uint64_t sum = 0;
  for (const StageReport& stage : stages) {
    sum += stage.*count;
  }
  return sum;
}

}  // namespace seda
