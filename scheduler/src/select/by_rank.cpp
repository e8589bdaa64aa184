#include "tagged_backlog.hpp"

namespace seda::scheduler {
namespace {

class ByRank final : public Selector {
 public:
  explicit ByRank(Tagger rank) : rank_{std::move(rank)} {}

  Run select(Arrivals& arrivals, Holding& holding, const Request& request) override {
    if (const std::exception_ptr flaw = sort(arrivals); flaw && request.after == nullptr) {
      holding.flaw = flaw;
      return arrivals.take(1);
    }
    if (tagged_.size() == 0) {
      return {};
    }
    auto [run, tag] = is_turn_of_oldest() ? tagged_.take_oldest(request.most)
                                          : tagged_.take(tagged_.lowest_tag(), request.most);
    holding.tags.insert(holding.tags.end(), static_cast<std::size_t>(run.size()), tag);
    return std::move(run);
  }

  void give_back(Run run, std::span<const Tag> tags) override {
    tagged_.put(std::move(run), tags.front());
  }

  [[nodiscard]] const Run* oldest() const override { return tagged_.oldest(); }
  Run evict(std::int64_t most) override { return tagged_.take_oldest(most).run; }
  [[nodiscard]] std::int64_t size() const override { return tagged_.size(); }

 private:
  // Moves arrivals into `tagged_`. If `rank_` throws, stops at that event and returns the error.
  std::exception_ptr sort(Arrivals& arrivals) try {
    const bool others_wait = tagged_.size() > 0;
    overtaken_ = overtaken_ && others_wait;
    while (const Run* next = arrivals.peek(1)) {
      const Tag tag = rank_(next->event(0));
      tagged_.put(arrivals.take(1), tag);
      overtaken_ = others_wait;
    }
    return nullptr;
  } catch (...) {
    return std::current_exception();
  }

  // Unless new events arrive, no event can starve, and so the order is strictly by rank.
  bool is_turn_of_oldest() {
    constexpr int turns = 16;
    if (!overtaken_ || ++turn_ < turns) {
      return false;
    }
    turn_ = 0;
    overtaken_ = false;
    return true;
  }

  const Tagger rank_;
  TaggedBacklog tagged_;
  bool overtaken_ = false;  // New events have arrived while older ones were waiting.
  int turn_ = 0;
};

}  // namespace

std::unique_ptr<Selector> by_rank(Tagger rank) { return std::make_unique<ByRank>(std::move(rank)); }

}  // namespace seda::scheduler
