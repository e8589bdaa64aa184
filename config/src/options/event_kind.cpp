#include "seda/config/event_kind.hpp"

#include <boost/algorithm/string/replace.hpp>
#include <boost/core/demangle.hpp>
#include <format>
#include <stdexcept>

namespace seda::config {

std::string EventKind::name() const {
  std::string name = boost::core::demangle(type.name());
  boost::replace_all(name, boost::core::demangle(typeid(std::string).name()), "std::string");
  boost::replace_all(name, "(anonymous namespace)::", "");
  return name;
}

void AnyStream::require(const EventKind& kind) const {
  if (!outputs_.empty() && kind != kind_) {
    throw std::logic_error{
        std::format("a stream of {} was taken for one of {}", kind_.name(), kind.name())};
  }
}

void AnyStream::merge(const AnyStream& other) {
  require(other.kind_);
  kind_ = other.kind_;
  outputs_.insert(outputs_.end(), other.outputs_.begin(), other.outputs_.end());
}

// Graph::ignore does not depend on the event type, so any type will do.
void AnyStream::ignore(Graph& graph) const { graph.ignore(Stream<Record>{outputs_}); }

}  // namespace seda::config
