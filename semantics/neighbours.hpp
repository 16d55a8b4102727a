#pragma once

#include "semantics/case.hpp"
#include "semantics/graph.hpp"
#include "semantics/reference.hpp"

namespace bcast {

/// Adds the nodes that compute operand `position`, and returns the name of their result. Linear nodes are given the
/// input that yields `operands[position]` exactly; a normalisation replaces that entry with what it yields.
std::string add_producer(Graph& graph, Source source, size_t position, std::vector<Tensor>& operands);

/// Adds the node that the `after` key names, and returns what the graph then computes.
Computation add_consumer(Graph& graph, const Case& item, const Computation& subject, uint64_t seed, Type precision);

}  // namespace bcast
