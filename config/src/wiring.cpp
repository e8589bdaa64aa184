#include "wiring.hpp"

#include <algorithm>
#include <format>
#include <map>
#include <set>

#include "seda/config/suggest.hpp"
#include "seda/stages/detail/joined.hpp"

namespace seda::config {
namespace {

std::string label(const std::string& stage, const std::string& output) {
  return output.empty() ? stage : std::format("{}.{}", stage, output);
}

class Wiring {
 public:
  Wiring(std::vector<Draft> drafts, Problems& problems)
      : drafts_{std::move(drafts)}, problems_{problems} {
    for (const Draft& draft : drafts_) {
      by_name_[draft.stage.name] = &draft;
      names_.push_back(draft.stage.name);
    }
  }

  std::vector<DeclaredStage> run() {
    for (const Draft& draft : drafts_) {
      check_inputs(draft);
    }
    for (const Draft& draft : drafts_) {
      visit(draft);
      if (all_inputs_known_) {
        check_outputs_are_read(draft);
      }
    }
    return std::move(order_);
  }

 private:
  void check_inputs(const Draft& draft) {
    std::set<std::string> seen;
    all_inputs_known_ = all_inputs_known_ && draft.inputs_known;
    for (const InputName& input : draft.stage.inputs) {
      const std::string name = label(input.stage, input.output);
      const bool first_reader = read_.insert(name).second;
      if (!seen.insert(name).second) {
        problems_.add(input.mark, std::format("'{}' is listed twice", name));
      }
      if (!problems_.attempt(input.mark, [&] { check_exists(input); })) {
        all_inputs_known_ = false;
      } else {
        problems_.attempt(input.mark, [&] { check_kind(draft.stage, input, first_reader); });
      }
    }
  }

  void check_exists(const InputName& input) const {
    const auto found = by_name_.find(input.stage);
    if (found == by_name_.end()) {
      throw std::invalid_argument{std::format("inputs: there is no stage named '{}'{}", input.stage,
                                              suggest(input.stage, names_))};
    }
    const auto& outputs = found->second->outputs;
    if (!outputs || input.output == "failed" || std::ranges::count(*outputs, input.output) > 0) {
      return;
    }
    std::vector<std::string> labels;
    for (const std::string& output : *outputs) {
      labels.push_back(label(input.stage, output));
    }
    labels.push_back(label(input.stage, "failed"));
    const std::string name = label(input.stage, input.output);
    throw std::invalid_argument{
        std::format("inputs: '{}' is not an output{}", name, suggest(name, labels))};
  }

  void check_kind(const DeclaredStage& reader, const InputName& input, bool first_reader) const {
    const DeclaredStage& upstream = by_name_.at(input.stage)->stage;
    if (!reader.type || !upstream.type) {
      return;
    }
    const EventKind& kind =
        input.output == "failed" ? upstream.type->failed : upstream.type->output;
    const std::string name = label(input.stage, input.output);
    if (kind != reader.type->input) {
      throw std::invalid_argument{std::format("inputs: '{}' emits {}, but a '{}' stage takes {}",
                                              name, kind.name(), reader.type->name,
                                              reader.type->input.name())};
    }
    if (!first_reader && !kind.copyable) {
      throw std::invalid_argument{std::format(
          "inputs: '{}' has a reader already, and {} cannot be copied", name, kind.name())};
    }
  }

  void check_outputs_are_read(const Draft& draft) {
    const DeclaredStage& stage = draft.stage;
    if (!draft.outputs || stage.type->may_end_pipeline) {
      return;
    }
    for (const std::string& output : *draft.outputs) {
      if (const std::string name = label(stage.name, output); !read_.contains(name)) {
        problems_.add(stage.mark,
                      std::format("nothing reads '{}'; list it in the inputs of a stage, which may "
                                  "be a 'discard'",
                                  name));
      }
    }
  }

  // Walks upstream depth first, to find cycles and sort the stages. The limit on the number of
  // stages bounds the recursion.
  void visit(const Draft& draft) {
    if (!visited_.insert(&draft).second) {
      return;
    }
    path_.push_back(draft.stage.name);
    for (const InputName& input : draft.stage.inputs) {
      if (problems_.is_full()) {
        break;
      }
      if (const auto start = std::ranges::find(path_, input.stage); start != path_.end()) {
        problems_.add(
            input.mark,
            std::format(
                "the stages feed each other in a cycle: {} -> {}", input.stage,
                joined(std::ranges::subrange{start, path_.end()} | std::views::reverse, " -> ")));
      } else if (const auto found = by_name_.find(input.stage); found != by_name_.end()) {
        visit(*found->second);
      }
    }
    path_.pop_back();
    order_.push_back(draft.stage);
  }

  const std::vector<Draft> drafts_;
  Problems& problems_;
  std::map<std::string, const Draft*> by_name_;
  std::vector<std::string> names_;
  std::set<std::string> read_;
  bool all_inputs_known_ = true;

  std::set<const Draft*> visited_;
  std::vector<std::string> path_;  // The current walk. Each stage reads the next.
  std::vector<DeclaredStage> order_;
};

}  // namespace

void spread_continuity(std::vector<Draft>& drafts, Problems& problems) {
  std::multimap<std::string_view, const DeclaredStage*> readers;
  std::vector<std::pair<const DeclaredStage*, Continuity>> to_visit;
  for (const auto& [stage, inputs_known, outputs] : drafts) {
    for (const InputName& input : stage.inputs) {
      readers.emplace(input.stage, &stage);
    }
    if (outputs && !stage.type->has_inputs) {
      const auto& continuity = stage.type->continuity;
      to_visit.emplace_back(&stage, continuity ? continuity(stage.settings) : Continuity::none);
    }
  }
  std::map<const DeclaredStage*, std::set<Continuity>> reached;
  while (!to_visit.empty()) {
    const auto [stage, continuity] = to_visit.back();
    to_visit.pop_back();
    if (reached[stage].insert(continuity).second) {
      for (auto [reader, end] = readers.equal_range(stage->name); reader != end; ++reader) {
        to_visit.emplace_back(reader->second, continuity);
      }
    }
  }
  for (Draft& draft : drafts) {
    if (DeclaredStage& stage = draft.stage; draft.outputs && stage.type->adapt) {
      problems.attempt(stage.mark, [&] { stage.type->adapt(stage.settings, reached[&stage]); });
    }
  }
}

std::vector<DeclaredStage> wire(std::vector<Draft> drafts, Problems& problems) {
  return Wiring{std::move(drafts), problems}.run();
}

}  // namespace seda::config
