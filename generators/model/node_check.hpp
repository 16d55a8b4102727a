#pragma once

#include "generators/model/model_graph.hpp"
#include "semantics/comparison.hpp"

namespace bcast {

/// How a target's numbers are to be read.
struct Reading {
    Type precision;  ///< The narrower of the model's and the device's.
    OutputLimits limits;
};

/// The share of a value by which two honest ways of computing it may differ.
double noise_of(Type precision);

/// Whether an engine's tensor has a shape, as far as the engine can say so.
bool has_shape(const Tensor& tensor, const Shape& shape, const OutputLimits& limits);

/// Holds a node's result to the reference applied to its operands. These come from another run, in which the nodes
/// before may have rounded otherwise, so this finds a wrong element and not a lost digit. The type is no matter.
/// Nothing if the operands are wrong already, or define no element.
std::optional<Outcome> check_node(const ModelGraph& graph, const Site& site, std::vector<Tensor> operands,
                                  const Tensor& result, const Reading& reading);

}  // namespace bcast
