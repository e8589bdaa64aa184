#pragma once

#include <string>
#include <typeindex>
#include <vector>

#include "seda/builtin/record.hpp"
#include "seda/stages/graph.hpp"

namespace seda::config {

// The C++ type of the events that a stage in a pipeline file takes or emits.
struct EventKind {
  template <class T>
  static EventKind of() {
    return {typeid(T), seda::detail::is_copyable<T>()};
  }

  // The type's name as C++ source spells it.
  [[nodiscard]] std::string name() const;

  friend bool operator==(const EventKind&, const EventKind&) = default;

  std::type_index type = typeid(Record);
  bool copyable = true;
};

// A stream whose type of event is known only at run time.
class AnyStream {
 public:
  AnyStream() = default;

  template <class T>
  // NOLINTNEXTLINE(google-explicit-constructor): every stream is one of these.
  AnyStream(const Stream<T>& stream) : kind_{EventKind::of<T>()}, outputs_{stream.outputs()} {}

  // merge() and as() throw std::logic_error if the event types differ.
  void merge(const AnyStream& other);

  template <class T>
  [[nodiscard]] Stream<T> as() const {
    require(EventKind::of<T>());
    return Stream<T>{outputs_};
  }

  // See Graph::ignore.
  void ignore(Graph& graph) const;

 private:
  void require(const EventKind& kind) const;

  EventKind kind_;
  std::vector<seda::detail::OutputRef> outputs_;
};

}  // namespace seda::config
