#include "seda/stages/graph.hpp"

namespace seda {

Graph::Graph() : blueprint_{std::make_unique<detail::Blueprint>()} {}
Graph::Graph(Graph&& other) noexcept = default;
Graph& Graph::operator=(Graph&& other) noexcept = default;
Graph::~Graph() = default;

}  // namespace seda
