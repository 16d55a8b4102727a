#pragma once

#include "semantics/case.hpp"
#include "semantics/neighbours/neighbour.hpp"

// The chain of neighbours that computes an operand.
namespace bcast {

/// Why those nodes do not go with the op and types, or with the shapes. Empty if they do.
std::string chain_flaw(const Case& item, size_t position);
std::string chain_shape_flaw(const Case& item, size_t position);

Fidelity fidelity_of(const Operand& operand);

/// Adds the nodes, and returns the name of their result. They are given the input that yields `operands[position]`,
/// as far as one does, and that entry becomes what they yield.
std::string add_producers(Graph& graph, const Case& item, size_t position, std::vector<Tensor>& operands);

}  // namespace bcast
