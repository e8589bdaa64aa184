#pragma once

#include <concepts>
#include <cstddef>
#include <string>
#include <type_traits>
#include <utility>

#include "seda/stages/failure.hpp"

namespace seda {

// Specialise this to tell seda more about a type of event. Every member is optional:
//
//   static std::size_t bytes(const T&);   its weight against a queue's `max_bytes`
//   static const void* data(const T&);    where those bytes are, so that they are fetched early
//   static std::string origin(const T&);  where it came from, for the log of failures
//   static U to_failed(Failure<T>&&);     what `failed` carries in place of Failure<T>
//   static constexpr bool copyable;       false for a type that only claims to be copyable
//   static constexpr bool worth_copying;  true if, under a timeout or retry, even a handler that
//                                         consumes events should get a copy
//
// Strings and vectors have a weight already.
template <class T>
struct EventTraits {};

namespace detail {

template <class T>
concept HasOwnBytes = requires(const T& event) { EventTraits<T>::bytes(event); };

template <class T>
concept Buffer = requires(const T& event) {
  event.capacity();
  { event.size() * sizeof(*event.data()) } -> std::convertible_to<std::size_t>;
};

template <class T>
concept Sized = HasOwnBytes<T> || Buffer<T>;

template <class T>
std::size_t bytes_of([[maybe_unused]] const T& event) {
  if constexpr (HasOwnBytes<T>) {
    return EventTraits<T>::bytes(event);
  } else if constexpr (Buffer<T>) {
    return event.size() * sizeof(*event.data());
  } else {
    return 0;
  }
}

template <class T>
struct Payload {
  static constexpr bool sized = Sized<T>;

  static const void* data([[maybe_unused]] const T& event) {
    if constexpr (requires { EventTraits<T>::data(event); }) {
      return EventTraits<T>::data(event);
    } else if constexpr (Buffer<T>) {
      return event.data();
    } else {
      return nullptr;
    }
  }
};

// A standard container claims to be copyable whatever it holds, so look inside.
template <class T>
consteval bool is_copyable() {
  if constexpr (requires { EventTraits<T>::copyable; }) {
    return EventTraits<T>::copyable;
  } else if constexpr (!std::is_copy_constructible_v<T>) {
    return false;
  } else if constexpr (requires {
                         typename T::first_type;
                         typename T::second_type;
                       }) {
    return is_copyable<typename T::first_type>() && is_copyable<typename T::second_type>();
  } else if constexpr (requires {
                         requires !std::same_as<typename T::value_type, T>;
                         typename T::allocator_type;
                       }) {
    return is_copyable<typename T::value_type>();
  } else {
    return true;
  }
}

template <class T>
concept WorthCopying =
    std::is_trivially_copyable_v<T> || requires { requires EventTraits<T>::worth_copying; };

template <class T>
auto to_failed(Failure<T>&& failure) {
  if constexpr (requires { EventTraits<T>::to_failed(std::move(failure)); }) {
    return EventTraits<T>::to_failed(std::move(failure));
  } else {
    return std::move(failure);
  }
}

}  // namespace detail

// The type of event on the `failed` output of a stage that takes T.
template <class T>
using Failed = decltype(detail::to_failed(std::declval<Failure<T>>()));

template <class T>
struct EventTraits<Failure<T>> {
  static constexpr bool copyable = detail::is_copyable<T>();

  static std::size_t bytes(const Failure<T>& failure) {
    return failure.reason.size() + (failure.event ? detail::bytes_of(*failure.event) : 0);
  }
};

}  // namespace seda
