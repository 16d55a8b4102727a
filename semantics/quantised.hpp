#pragma once

#include "semantics/case.hpp"
#include "semantics/graph.hpp"
#include "semantics/range.hpp"

// A quantised case takes and gives f32, and computes on bytes in between.
namespace bcast {

/// Each value is a whole number of steps. So is each sum and product, and those that differ lie four steps apart.
constexpr Range quantised_range{2, 0.5, 3, Sign::mixed};

/// The scale of the result.
double quantised_step(const Case& item);

/// Adds the whole graph, with the op between DequantizeLinear and QuantizeLinear, or as its QLinear form.
void add_quantised(Graph& graph, const Case& item, const std::vector<Tensor>& operands);

}  // namespace bcast
