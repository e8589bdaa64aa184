#pragma once

#include <cstdint>
#include <new>
#include <string>
#include <utility>

#include "seda/scheduler/queue/run.hpp"
#include "seda/stages/detail/emitter.hpp"
#include "seda/stages/event_traits.hpp"

namespace seda::detail {

// The operations on one type of event, for the code that does not know the type.
struct EventType {
  scheduler::EventLayout layout;

  // Moves `event`, which may be null, to the stage's `failed` output.
  void (*send_failed)(Emitter& emitter, Fault fault, void* event) = nullptr;

  // Where the event came from. Empty unless EventTraits has `origin`.
  std::string (*origin)(const void* event) = nullptr;

  // Each constructs an event at `to`, and returns its weight in bytes. `copy_to` is null if the
  // type cannot be copied.
  std::int64_t (*move_to)(void* to, void* from) = nullptr;
  std::int64_t (*copy_to)(void* to, void* from) = nullptr;

  // Each returns a run of one event, or an empty one if the event cannot be moved or copied.
  [[nodiscard]] scheduler::Run take(void* event,
                                    scheduler::EventContextPtr event_context) const noexcept;
  [[nodiscard]] scheduler::Run copy(void* event) const noexcept;
  [[nodiscard]] scheduler::Run copy_or_throw(void* event) const;

  template <class T>
  static EventType of() {
    static_assert(std::is_object_v<T> && !std::is_const_v<T> && std::is_move_constructible_v<T>,
                  "seda: an event must be a movable value, not a reference or a const type");
    EventType type{
        .layout = scheduler::EventLayout::of<T>(Sized<T>),
        .send_failed =
            [](Emitter& emitter, Fault fault, void* event) {
              Failure<T> failure{std::move(fault), std::nullopt};
              if (event != nullptr) {
                failure.event.emplace(std::move(*static_cast<T*>(event)));
              }
              emitter.failed().send_traced<Failed<T>>(to_failed(std::move(failure)),
                                                      inherited(emitter.event_context()));
            },
        .origin = []([[maybe_unused]] const void* event) -> std::string {
          if constexpr (requires(const T& typed) { EventTraits<T>::origin(typed); }) {
            return EventTraits<T>::origin(*static_cast<const T*>(event));
          } else {
            return {};
          }
        },
        .move_to = construct<T, T&&>,
    };
    if constexpr (is_copyable<T>()) {
      type.copy_to = construct<T, const T&>;
    }
    return type;
  }

 private:
  template <class T, class Reference>
  static std::int64_t construct(void* to, void* from) {
    const T* const made = ::new (to) T(static_cast<Reference>(*static_cast<T*>(from)));
    return static_cast<std::int64_t>(bytes_of(*made));
  }
};

}  // namespace seda::detail
