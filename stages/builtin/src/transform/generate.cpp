#include "seda/builtin/generate.hpp"

#include <algorithm>
#include <format>

#include "seda/scheduler/time/sleep.hpp"

namespace seda::builtin {

void Generate::operator()(SourceEmit<Record>& emit, const std::stop_token& stop) const {
  // The source catches up after a late wake-up, so the rate holds, but not after a long stall, so
  // no flood follows.
  constexpr double most_seconds_behind = 0.1;
  const Value text = Value::string(message);
  const TimePoint start = Clock::now();
  double due = 0;
  std::uint64_t seq = 1;
  for (; (!count || seq <= *count) && !stop.stop_requested(); ++seq) {
    if (period_seconds > 0) {
      const double now = to_seconds(Clock::now() - start);
      if (now < due && !scheduler::sleep_until(start + from_seconds(due), stop)) {
        break;
      }
      due = std::max(due, now - most_seconds_behind) + period_seconds;
    }
    Record record{{}, message.size() + 48};
    record.append("seq", {Value::Kind::number, std::to_string(seq)});
    record.append("message", text);
    emit(std::move(record));
  }
  if (count && seq <= *count) {
    emit.unread(std::format("from event {} of {}", seq, *count));
  }
}

}  // namespace seda::builtin
