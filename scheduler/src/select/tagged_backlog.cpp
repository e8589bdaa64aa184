#include "tagged_backlog.hpp"

namespace seda::scheduler {

void TaggedBacklog::put(Run run, Tag tag) {
  size_ += run.size();
  if (auto before = by_age_.lower_bound(run.sequence()); before != by_age_.begin()) {
    auto& [sequence, entry] = *--before;
    if (entry.tag == tag && sequence + entry.run.size() == run.sequence() &&
        entry.run.absorb(run)) {
      return;
    }
  }
  insert({std::move(run), tag});
}

void TaggedBacklog::insert(Entry entry) {
  const std::int64_t sequence = entry.run.sequence();
  by_tag_.emplace(entry.tag, sequence);
  by_age_.emplace(sequence, std::move(entry));
}

TaggedBacklog::Entry TaggedBacklog::take_oldest(std::int64_t most) {
  return take(by_age_.begin(), most);
}

TaggedBacklog::Entry TaggedBacklog::take(Tag tag, std::int64_t most) {
  return take(by_age_.find(by_tag_.lower_bound({tag, 0})->second), most);
}

TaggedBacklog::Entry TaggedBacklog::take(ByAge::iterator place, std::int64_t most) {
  Entry rest = std::move(place->second);
  by_tag_.erase({rest.tag, place->first});
  by_age_.erase(place);
  Entry taken{rest.run.take_front(std::min(most, rest.run.size())), rest.tag};
  size_ -= taken.run.size();
  if (!rest.run.empty()) {
    insert(std::move(rest));
  }
  return taken;
}

}  // namespace seda::scheduler
