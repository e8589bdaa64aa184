// Every event is accounted for, and nothing is lost or repeated silently.

#include <unordered_map>

#include "checks.hpp"
#include "expect.hpp"

namespace property {
namespace {

// What became of one event at one stage.
struct Fate {
  unsigned attempts = 0;
  Tick last_attempt = 0;
  bool succeeded = false;
  const Entry* failure = nullptr;
};
using Fates = std::unordered_map<const Entry*, Fate>;

std::uint64_t count_sent(const Evidence& evidence, Output output) {
  std::uint64_t count = 0;
  for (const Entry* entry : evidence.entries) {
    count += entry->output == output && entry->sent != 0 ? 1U : 0U;
  }
  return count;
}

// The ledger cannot know which of a handler's emits came too late to count.
bool emits_are_certain(const Evidence& evidence, std::size_t node) {
  return !evidence.cut_short() && evidence.report_of(node).timed_out == 0;
}

// An abandoned event does not go to `failed` if it will come again.
bool passes_on_all_abandoned(const Evidence& evidence) {
  return !evidence.plan.may_defer() || evidence.report.abandoned == 0;
}

void expect_count(const Evidence& evidence, std::string_view what, std::uint64_t reported,
                  std::uint64_t noted, bool exact) {
  expect(exact ? reported == noted : reported <= noted, evidence.node.name,
         "it reports {} {}, but the ledger has {}", reported, what, noted);
}

void check_balance(const Evidence& evidence) {
  const Node& node = evidence.node;
  const seda::StageReport& report = evidence.report;
  const std::uint64_t ended =
      report.completed + report.failed + report.dropped + report.abandoned + report.deferred;
  expect(report.received == ended && report.held == 0 && report.queued == 0, node.name,
         "it received {}, ended {}, holds {} and queues {}", report.received, ended, report.held,
         report.queued);
  expect(report.dropped == 0 || node.drops(), node.name, "it dropped events unasked");
  expect(report.deferred == 0 || evidence.plan.may_defer(), node.name, "it deferred unasked");
  expect(report.rejected == 0 || node.rejects(), node.name, "it rejected events unasked");
  expect(report.timed_out == 0 || node.options.timeout, node.name, "it timed out unasked");
  for (const seda::Report& glimpse : evidence.trial.glimpses) {
    const seda::StageReport& then = glimpse.stages[node.index];
    expect(then.held <= then.received && then.received <= report.received &&
               then.completed <= report.completed && then.failed <= report.failed,
           node.name, "a count went down");
  }
}

void check_outputs(const Evidence& evidence) {
  const std::size_t node = evidence.node.index;
  const seda::StageReport& report = evidence.report;
  if (evidence.plan.has_reader({node})) {
    expect_count(evidence, "emitted", report.emitted, count_sent(evidence, {node}),
                 emits_are_certain(evidence, node));
  }
  if (!evidence.plan.has_reader({node, true})) {
    expect_count(evidence, "unhandled", report.unhandled, report.failed, !evidence.cut_short());
  } else if (!evidence.cut_short()) {
    const bool all_passed_on = passes_on_all_abandoned(evidence);
    expect_count(evidence, "failed or abandoned",
                 report.failed + (all_passed_on ? report.abandoned : 0),
                 count_sent(evidence, {node, true}), all_passed_on);
  }
}

void check_inputs(const Evidence& evidence) {
  std::uint64_t sent = 0;
  for (const Output input : evidence.node.inputs) {
    sent += input.failed || evidence.cut_short() ? count_sent(evidence, input)
                                                 : evidence.report_of(input.node).emitted;
  }
  expect_count(evidence, "received", evidence.report.received, sent, !evidence.cut_short());
}

Fates trace_fates(const Evidence& evidence) {
  const Node& node = evidence.node;
  const unsigned most_attempts = node.options.retry ? node.options.retry->attempts : 1;
  Fates fates;
  for (const Call& call : evidence.calls) {
    if (call.event == nullptr) {
      continue;
    }
    Fate& fate = fates[call.event];
    expect(node.reads(call.event->output) && call.event->sent != 0, node.name,
           "it got an event that was not sent to it");
    ++fate.attempts;
    expect(fate.attempts <= most_attempts, node.name, "an event was begun {} times", fate.attempts);
    expect(!fate.succeeded || evidence.report.timed_out > 0, node.name, "a success was repeated");
    fate.last_attempt = call.began;
    fate.succeeded = call.succeeded;
  }
  for (const Entry* entry : evidence.entries) {
    if (entry->output == Output{node.index, true}) {
      expect(std::exchange(fates[entry->parent].failure, entry) == nullptr, node.name,
             "an event failed twice");
    }
  }
  return fates;
}

void check_fates(const Evidence& evidence, const Fates& fates) {
  const std::string& name = evidence.node.name;
  const seda::StageReport& report = evidence.report;
  std::uint64_t successes = 0;
  for (const auto& [event, fate] : fates) {
    successes += fate.succeeded && fate.failure == nullptr ? 1U : 0U;
    if (fate.failure != nullptr) {
      expect(!fate.succeeded || report.timed_out > 0, name, "a success went to `failed`");
      expect_count(evidence, "attempts for a failure", fate.failure->failed_attempts, fate.attempts,
                   true);
    }
  }
  const bool all_failures_seen = evidence.plan.has_reader({evidence.node.index, true}) &&
                                 report.dropped == 0 && report.deferred == 0 &&
                                 passes_on_all_abandoned(evidence);
  expect_count(evidence, "completed", report.completed, successes,
               !evidence.cut_short() && (report.timed_out == 0 || all_failures_seen));
  expect(evidence.cut_short() || fates.size() <= report.received, name,
         "it saw {} events, but received {}", fates.size(), report.received);
}

// An attempt that has emitted is not retried, or its readers would see a repeat.
void check_retries(const Evidence& evidence, const Fates& fates) {
  for (const Entry* entry : evidence.entries) {
    const bool was_read = std::ranges::any_of(entry->attempts, [](unsigned n) { return n > 0; });
    if (entry->output == Output{evidence.node.index} && entry->parent != nullptr && was_read &&
        evidence.report.timed_out == 0) {
      expect(entry->made > fates.at(entry->parent).last_attempt, evidence.node.name,
             "an attempt was retried after it had emitted");
    }
  }
}

}  // namespace

void check_accounts(const Evidence& evidence) {
  check_balance(evidence);
  check_outputs(evidence);
  if (evidence.node.role == Role::stage) {
    check_inputs(evidence);
    const Fates fates = trace_fates(evidence);
    check_fates(evidence, fates);
    check_retries(evidence, fates);
  }
}

}  // namespace property
