#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <utility>

#include "seda/scheduler/select/selector.hpp"

namespace seda::scheduler {

// Waiting events, indexed by age and by tag. Not thread-safe.
class TaggedBacklog {
 public:
  struct Entry {
    Run run;
    Tag tag = 0;
  };

  void put(Run run, Tag tag);

  // Each removes up to `most` events from the oldest run, or from the oldest run with `tag`. There
  // must be such a run.
  Entry take_oldest(std::int64_t most);
  Entry take(Tag tag, std::int64_t most);

  [[nodiscard]] const Run* oldest() const {
    return by_age_.empty() ? nullptr : &by_age_.begin()->second.run;
  }
  [[nodiscard]] Tag lowest_tag() const { return by_tag_.begin()->first; }
  [[nodiscard]] std::int64_t size() const { return size_; }

 private:
  using ByAge = std::map<std::int64_t, Entry>;

  void insert(Entry entry);
  Entry take(ByAge::iterator place, std::int64_t most);

  ByAge by_age_;
  std::set<std::pair<Tag, std::int64_t>> by_tag_;
  std::int64_t size_ = 0;
};

}  // namespace seda::scheduler
