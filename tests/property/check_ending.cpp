// A stop ends by its deadline and names what it abandoned. Otherwise the library is silent.

#include "checks.hpp"
#include "expect.hpp"

namespace property {
namespace {

// A hang lasts until the stop has returned, so a stop that waited for one would miss any margin.
constexpr seda::Duration margin_for_a_busy_machine = 10s;

void check_deadline(const Evidence& evidence) {
  const auto& [plan, trial, entries, node, report, calls] = evidence;
  expect(trial.report.ended && trial.stop_took < plan.stop_timeout + margin_for_a_busy_machine,
         "the stop", "it took {} s", seda::to_seconds(trial.stop_took));
  expect(report.abandoned == 0 || plan.ending == Ending::abandon || evidence.cut_short(), node.name,
         "it abandoned events while there was time");
  for (const Call& call : calls) {
    expect(call.ended < trial.ended || report.stuck || report.workers_stuck > 0, node.name,
           "its code outlived the stop, and the report does not say so");
  }
  for (const Entry* entry : entries) {
    expect(node.role != Role::input || entry->output.node != node.index ||
               entry->made < trial.ended || entry->sent == 0,
           node.name, "it accepted an event after the end");
  }
}

void check_log(const Evidence& evidence) {
  const auto& [plan, trial, entries, node, report, calls] = evidence;
  const std::string log = '\n' + trial.log;
  const bool named = log.contains('\n' + node.name + ": ");
  const bool lost_something = report.abandoned > 0 || report.unhandled > 0 || report.stuck;
  expect(!lost_something || (named && !trial.report.ok()), node.name,
         "it lost something in silence. The log is:{}", log);
  expect(!named || lost_something || report.workers_stuck > 0 || report.dropped > 0, node.name,
         "it is in the log for no reason:{}", log);
  expect(trial.report.errors.empty(), "the report", "it has errors. The log is:{}", log);
}

}  // namespace

void check_ending(const Evidence& evidence) {
  check_deadline(evidence);
  check_log(evidence);
}

}  // namespace property
