#include <boost/unordered/unordered_flat_map.hpp>
#include <list>

#include "tagged_backlog.hpp"

namespace seda::scheduler {
namespace {

// A claim takes arrivals up to the first event whose key is in use. That event is queued under its
// key in `tagged_`, and so are later events with the key. Queued events are served before arrivals,
// once their key is free.
class ByKey final : public Selector {
 public:
  ByKey(Tagger key, bool batched) : key_{std::move(key)}, batched_{batched} {}

  Run select(Arrivals& arrivals, Holding& holding, const Request& request) override {
    blocked_ = false;
    if (request.after != nullptr && keys_[holding.keys.back()].queued > 0) {
      return take_queued(holding.keys.back(), holding, request.most);
    }
    while (ready_.empty()) {
      const Run* next = arrivals.peek(request.most);
      if (next == nullptr) {
        return {};
      }
      const Prefix prefix = hold_prefix(*next, holding, request);
      if (prefix.length > 0 || !prefix.taken) {
        return prefix.length > 0 ? arrivals.take(prefix.length) : Run{};
      }
      const Key& key = keys_[*prefix.taken];
      blocked_ = request.brief && key.queued == 0 && key.holder != nullptr && !key.holder->stalled;
      if (blocked_) {
        return {};
      }
      enqueue(arrivals.take(1), *prefix.taken);
    }
    return take_ready(holding, request);
  }

  void give_back(Run run, std::span<const Tag> tags) override {
    for (const Tag tag : tags) {
      enqueue(run.take_front(1), tag);
    }
  }

  [[nodiscard]] const Run* oldest() const override { return tagged_.oldest(); }

  Run evict(std::int64_t most) override {
    auto [run, tag] = tagged_.take_oldest(most);
    change(tag, [count = run.size()](Key& key) { key.queued -= count; });
    return std::move(run);
  }

  [[nodiscard]] std::int64_t size() const override { return tagged_.size(); }
  [[nodiscard]] std::int64_t available() const override {
    return batched_ ? ready_events_ : std::ssize(ready_);
  }
  [[nodiscard]] bool blocked() const override { return blocked_ && ready_.empty(); }

  void release(Holding& holding, std::optional<Tag> kept) override {
    blocked_ = false;
    std::erase_if(holding.keys, [&](Tag tag) {
      if (tag != kept) {
        change(tag, [](Key& key) { key.holder = nullptr; });
      }
      return tag != kept;
    });
  }

  void note_stall(Holding& holding) override {
    holding.stalled = true;
    blocked_ = false;
  }

  void add_postponed(Tag tag, int count) override {
    change(tag, [count](Key& key) { key.postponed += count; });
  }

  void add_stuck(Tag tag, int count) override {
    change(tag, [count](Key& key) { key.stuck += count; });
  }

  void set_given_up(bool given_up) override {
    if (std::exchange(given_up_, given_up) != given_up) {
      for (auto& [tag, key] : keys_) {
        update_ready(tag, key);
      }
    }
  }

 private:
  // The state of one key. An entry is erased once no claim holds the key and nothing waits on it.
  struct Key {
    const Holding* holder = nullptr;
    std::int64_t queued = 0;  // How many of the key's events are in `tagged_`.
    std::int64_t ready_events = 0;
    int postponed = 0;
    int stuck = 0;
    std::optional<std::list<Tag>::iterator> ready;  // Its place in `ready_`.

    [[nodiscard]] bool has_nothing_waiting() const { return queued + postponed + stuck == 0; }
  };

  struct Prefix {
    std::int64_t length = 0;
    std::optional<Tag> taken;  // The key in use at which the prefix ended, if any.
  };

  // Gives the claim the keys of the first events of `run`, for as long as the keys are free.
  Prefix hold_prefix(const Run& run, Holding& holding, const Request& request) {
    const std::int64_t most = std::min(run.size(), request.most);
    std::int64_t length = 0;
    try {
      for (; length < most; ++length) {
        const Tag tag = key_(run.event(length));
        Key& key = keys_[tag];
        if (!key.has_nothing_waiting() || (key.holder != nullptr && key.holder != &holding)) {
          return {length, tag};
        }
        hold(tag, key, holding);
        holding.tags.push_back(tag);
      }
    } catch (...) {
      if (length == 0 && request.after == nullptr) {
        holding.flaw = std::current_exception();
        length = 1;
      }
    }
    return {length, std::nullopt};
  }

  static void hold(Tag tag, Key& key, Holding& holding) {
    if (std::exchange(key.holder, &holding) == nullptr) {
      holding.keys.push_back(tag);
    }
  }

  Run take_ready(Holding& holding, const Request& request) {
    const Tag tag = ready_.front();
    if (keys_[tag].stuck > 0) {
      if (request.after != nullptr) {
        return {};
      }
      holding.flaw = std::make_exception_ptr(KeyIsStuck{});
    }
    return take_queued(tag, holding, request.most);
  }

  Run take_queued(Tag tag, Holding& holding, std::int64_t most) {
    Run run = tagged_.take(tag, most).run;
    change(tag, [&](Key& key) {
      key.queued -= run.size();
      hold(tag, key, holding);
    });
    holding.tags.insert(holding.tags.end(), static_cast<std::size_t>(run.size()), tag);
    return run;
  }

  void enqueue(Run event, Tag tag) {
    tagged_.put(std::move(event), tag);
    change(tag, [](Key& key) { ++key.queued; });
  }

  template <class Change>
  void change(Tag tag, Change apply) {
    const auto place = keys_.try_emplace(tag).first;
    Key& key = place->second;
    apply(key);
    update_ready(tag, key);
    if (key.holder == nullptr && key.has_nothing_waiting()) {
      keys_.erase(place);
    }
  }

  void update_ready(Tag tag, Key& key) {
    const bool ready = key.queued > 0 && key.holder == nullptr && key.postponed == 0 &&
                       (key.stuck == 0 || given_up_);
    const std::int64_t events = ready ? key.queued : 0;
    ready_events_ += events - std::exchange(key.ready_events, events);
    if (ready && !key.ready) {
      key.ready = ready_.insert(ready_.end(), tag);
    } else if (!ready && key.ready) {
      ready_.erase(*key.ready);
      key.ready.reset();
    }
  }

  const Tagger key_;
  const bool batched_;
  boost::unordered_flat_map<Tag, Key> keys_;
  TaggedBacklog tagged_;
  std::list<Tag> ready_;  // The keys whose queued events can be claimed.
  std::int64_t ready_events_ = 0;
  bool blocked_ = false;
  bool given_up_ = false;
};

}  // namespace

std::unique_ptr<Selector> by_key(Tagger key, bool batched) {
  return std::make_unique<ByKey>(std::move(key), batched);
}

}  // namespace seda::scheduler
