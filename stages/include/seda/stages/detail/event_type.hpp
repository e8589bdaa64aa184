#pragma once

#include <string>
#include <utility>

#include "seda/scheduler/run.hpp"
#include "seda/stages/detail/emitter.hpp"
#include "seda/stages/event_traits.hpp"

namespace seda::detail {

// What the engine's compiled code can do with the events that a stage takes.
struct EventType {
  scheduler::EventLayout layout;

  // Moves `event`, which may be null, to the stage's `failed` output.
  void (*send_failed)(Port& failed, Fault fault, void* event) = nullptr;

  // Empty if the type does not know.
  std::string (*origin)(const void* event) = nullptr;

  template <class T>
  static EventType of() {
    static_assert(std::is_object_v<T> && !std::is_const_v<T> && std::is_move_constructible_v<T>,
                  "seda: an event must be a movable value, not a reference or a const type");
    return {
        .layout = scheduler::EventLayout::of<T>(Sized<T>),
        .send_failed =
            [](Port& failed, Fault fault, void* event) {
              Failure<T> failure{std::move(fault), std::nullopt};
              if (event != nullptr) {
                failure.event.emplace(std::move(*static_cast<T*>(event)));
              }
              failed.send<Failed<T>>(to_failed(std::move(failure)));
            },
        .origin = []([[maybe_unused]] const void* event) -> std::string {
          if constexpr (requires(const T& typed) { EventTraits<T>::origin(typed); }) {
            return EventTraits<T>::origin(*static_cast<const T*>(event));
          } else {
            return {};
          }
        },
    };
  }
};

}  // namespace seda::detail
