#include <algorithm>

#include "seda/scheduler/select/selector.hpp"

namespace seda::scheduler {
namespace {

class InOrder final : public Selector {
 public:
  Run select(Arrivals& arrivals, Holding& /*holding*/, const Request& request) override {
    if (const Run* last = request.after; last != nullptr && !can_follow(*last, arrivals)) {
      return {};
    }
    return returned_.empty() ? arrivals.take(request.most) : evict(request.most);
  }

  void give_back(Run run, std::span<const Tag> /*tags*/) override {
    size_ += run.size();
    const auto place = std::ranges::lower_bound(returned_, run.sequence(), {}, &Run::sequence);
    returned_.insert(place, std::move(run));
  }

  [[nodiscard]] const Run* oldest() const override {
    return returned_.empty() ? nullptr : &returned_.front();
  }

  Run evict(std::int64_t most) override {
    Run run = take_first(returned_, most);
    size_ -= run.size();
    return run;
  }

  [[nodiscard]] bool keeps_sequence() const override { return true; }
  [[nodiscard]] std::int64_t size() const override { return size_; }

 private:
  // A claim has no gap in its sequence, and its events have all been tried equally often.
  [[nodiscard]] bool can_follow(const Run& last, const Arrivals& arrivals) const {
    const Run* next = oldest();
    return last.sequence() + last.size() ==
               (next != nullptr ? next->sequence() : arrivals.next_sequence()) &&
           last.attempts() == (next != nullptr ? next->attempts() : 0);
  }

  std::deque<Run> returned_;  // Oldest first.
  std::int64_t size_ = 0;
};

}  // namespace

std::unique_ptr<Selector> in_order() { return std::make_unique<InOrder>(); }

}  // namespace seda::scheduler
