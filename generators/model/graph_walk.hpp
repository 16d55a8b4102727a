#pragma once

#include <functional>
#include <unordered_map>

#include "generators/model/broadcasting.hpp"
#include "generators/model/model_cases.hpp"

namespace bcast {

/// A broadcasting node, with what is known around it.
struct VisitedNode {
    std::string name;
    const onnx::NodeProto& node;
    int position;  ///< In the main graph, or -1 for a node of a subgraph.
    int opset;
    Broadcasting broadcasting;
    Inputs inputs;
    const onnx::NodeProto* consumer;  ///< The one node that reads its output, if there is just one.
    const Known* consumer_other;      ///< That node's other operand, if it has two and that one is known by now.
};

using KnownValues = std::unordered_map<std::string, Known>;

/// The name by which `--dim` sets an extent of a model's input. Empty if the extent is fixed.
std::string symbol_of(const onnx::ValueInfoProto& input, int axis);

int opset_of(const onnx::ModelProto& model);

/// Infers shapes node by node, through subgraphs too, and returns those of the main graph. Reports the broadcasting
/// nodes, in the same order whatever the extents. Functions must have been inlined.
KnownValues walk_model(const onnx::ModelProto& model, const Extents& extents,
                       const std::function<void(const VisitedNode&)>& report);

}  // namespace bcast
