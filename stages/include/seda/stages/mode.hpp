#pragma once

#include <cstdint>
#include <functional>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>

#include "seda/scheduler/select/selector.hpp"

namespace seda {

// How a stage's handler may be called.
enum class Mode : std::uint8_t {
  serial,     // By one worker, in order. The handler needs no locks.
  parallel,   // By a self-sizing pool. Output leaves in any order.
  ordered,    // By a self-sizing pool. Output leaves in the order of the input.
  dedicated,  // Like `serial`, and always on the same thread.
};

inline constexpr Mode serial = Mode::serial;
inline constexpr Mode parallel = Mode::parallel;
inline constexpr Mode ordered = Mode::ordered;
inline constexpr Mode dedicated = Mode::dedicated;

template <class Function>
struct Keyed {
  Function key;
};

template <class Function>
struct Prioritized {
  Function priority;
  Mode mode;
};

// These two modes look at each event with a function or a pointer to a member. The stage's workers
// call it under the queue's lock, so it must be quick. If it throws, the event fails.

// By a self-sizing pool. The events of one key are handled in order, and never at once.
template <class Function>
Keyed<Function> keyed(Function key) {
  return {std::move(key)};
}

// The highest number goes first, and lower ones still get a turn. `mode` cannot be `ordered`.
template <class Function>
Prioritized<Function> priority(Function priority, Mode mode = parallel) {
  return {std::move(priority), mode};
}

namespace detail {

// A mode without its types.
struct Discipline {
  Mode mode = Mode::dedicated;
  scheduler::Tagger key{};
  scheduler::Tagger rank{};

  [[nodiscard]] bool has_one_worker() const {
    return mode == Mode::serial || mode == Mode::dedicated;
  }
};

// Lower for a higher priority. Throws std::invalid_argument for a NaN.
scheduler::Tag rank_of(double priority);

template <class Key>
scheduler::Tag hash_key([[maybe_unused]] const Key& key) {
  if constexpr (std::is_convertible_v<const Key&, std::string_view>) {
    return std::hash<std::string_view>{}(key);
  } else if constexpr (std::is_default_constructible_v<std::hash<Key>>) {
    return std::hash<Key>{}(key);
  } else if constexpr (requires { sizeof(std::tuple_size<Key>); }) {
    constexpr scheduler::Tag odd = 0x9e3779b97f4a7c15;
    scheduler::Tag hash = 0;
    std::apply([&](const auto&... part) { ((hash = (hash * odd) + hash_key(part)), ...); }, key);
    return hash;
  } else {
    static_assert(!std::is_same_v<Key, Key>,
                  "seda: a key is what std::hash takes, or a tuple of that");
    return 0;
  }
}

}  // namespace detail

// Any mode of a stage that takes `In`.
template <class In>
class ModeFor {
 public:
  // NOLINTBEGIN(google-explicit-constructor): a mode is passed as it is written.
  ModeFor(Mode mode) : discipline_{mode} {}

  template <class Function>
  ModeFor(Keyed<Function> keyed) : discipline_{Mode::parallel} {
    constexpr bool gives_key = std::is_invocable_v<const Function&, const In&>;
    static_assert(gives_key, "seda: a key function takes (const Event&)");
    if constexpr (gives_key) {
      discipline_.key = [function = std::move(keyed.key)](const void* event) {
        return detail::hash_key(std::invoke(function, *static_cast<const In*>(event)));
      };
    }
  }

  template <class Function>
  ModeFor(Prioritized<Function> prioritized) : discipline_{prioritized.mode} {
    constexpr bool gives_number = requires(const Function& function, const In& event) {
      static_cast<double>(std::invoke(function, event));
    };
    static_assert(gives_number,
                  "seda: a priority function takes (const Event&) and returns a number");
    if constexpr (gives_number) {
      discipline_.rank = [function = std::move(prioritized.priority)](const void* event) {
        return detail::rank_of(
            static_cast<double>(std::invoke(function, *static_cast<const In*>(event))));
      };
    }
  }
  // NOLINTEND(google-explicit-constructor)

  explicit ModeFor(detail::Discipline discipline) : discipline_{std::move(discipline)} {}

  [[nodiscard]] const detail::Discipline& discipline() const { return discipline_; }

 private:
  detail::Discipline discipline_;
};

}  // namespace seda
