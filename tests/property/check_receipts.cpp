// A receipt tells the truth, so that a stop and the next run together lose and repeat nothing.

#include <unordered_set>

#include "checks.hpp"
#include "expect.hpp"

namespace property {
namespace {

// Whether the event, or one that it stems from, was made by a stage of which `holds` is true.
bool has_passed(const Evidence& evidence, const Entry& event, const auto& holds) {
  return holds(evidence.plan.nodes[event.output.node]) ||
         (event.parent != nullptr && has_passed(evidence, *event.parent, holds));
}

bool comes_again(const Evidence& evidence, const Entry& event) {
  return evidence.plan.nodes[event.root().output.node].receipts == Receipts::resumable;
}

void check_all_have_heard(const Evidence& evidence) {
  for (const Entry* entry : evidence.entries) {
    expect(entry->output.node != evidence.node.index || !entry->has_receipt || entry->fate,
           evidence.node.name, "a receipt has heard nothing");
  }
}

// What a handler emits after its timeout reaches no reader, and the ledger cannot tell when that
// is.
void check_nothing_is_lost(const Evidence& evidence) {
  const Node& node = evidence.node;
  std::unordered_set<const Entry*> finished;
  for (const Call& call : evidence.calls) {
    if (call.succeeded) {
      finished.insert(call.event);
    }
  }
  for (const Entry* entry : evidence.entries) {
    if (entry->output == Output{node.index, true}) {
      finished.insert(entry->parent);
    }
  }
  const auto timed_out = [&](const Node& maker) {
    return evidence.report_of(maker.index).timed_out > 0;
  };
  for (const Entry* entry : evidence.entries) {
    if (node.reads(entry->output) && entry->sent != 0 && !finished.contains(entry)) {
      expect(entry->root().fate != seda::Fate::acknowledged || evidence.report.dropped > 0 ||
                 has_passed(evidence, *entry, timed_out),
             node.name, "it has not finished an event that was acknowledged");
    }
  }
}

// In a stop with time enough, only the deferred events are abandoned.
void check_nothing_is_repeated(const Evidence& evidence) {
  if (evidence.plan.ending != Ending::drain || !evidence.node.acts()) {
    return;
  }
  for (const Call& call : evidence.calls) {
    expect(call.event == nullptr || call.event->root().fate != seda::Fate::abandoned,
           evidence.node.name, "it has acted on an event that was left to the next run");
  }
}

// What is made from a batch may also stem from events that will not come again.
void check_nothing_fails_in_vain(const Evidence& evidence) {
  const auto is_batched = [](const Node& maker) { return maker.form == Form::batched; };
  for (const Entry* entry : evidence.entries) {
    if (entry->output == Output{evidence.node.index, true} &&
        entry->cause == seda::Cause::stopped) {
      expect(!comes_again(evidence, *entry) || has_passed(evidence, *entry->parent, is_batched),
             evidence.node.name, "a stop sent an event to `failed`, though it will come again");
    }
  }
}

}  // namespace

void check_receipts(const Evidence& evidence) {
  check_all_have_heard(evidence);
  check_nothing_is_lost(evidence);
  check_nothing_is_repeated(evidence);
  check_nothing_fails_in_vain(evidence);
}

}  // namespace property
