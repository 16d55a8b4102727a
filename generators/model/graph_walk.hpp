#pragma once

#include <functional>

#include "generators/model/inference.hpp"
#include "generators/model/model_cases.hpp"

namespace bcast {

/// An elementwise node, with what is known around it.
struct VisitedNode {
    std::string name;
    const onnx::NodeProto& node;
    int opset;
    Inputs inputs;
    const onnx::NodeProto* consumer;  ///< The one node that reads its output, if there is just one.
    const Known* consumer_other;      ///< That node's other operand, if it has two and that one is known by now.
};

/// The name by which `--dim` sets an extent of a model's input. Empty if the extent is fixed.
std::string symbol_of(const onnx::ValueInfoProto& input, int axis);

/// Infers shapes node by node, through subgraphs and functions, and reports the elementwise nodes. They come in the
/// same order whatever the extents.
void walk_model(const onnx::ModelProto& model, const Extents& extents,
                const std::function<void(const VisitedNode&)>& report);

}  // namespace bcast
