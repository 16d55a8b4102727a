#pragma once

#include "generators/model/inference.hpp"

namespace bcast {

/// The outputs of a node that the ONNX library may have no rule for: Attention, and the ops that ONNX Runtime's
/// quantiser writes. Nothing for any other.
std::optional<std::vector<Known>> infer_other_op(const onnx::NodeProto& node, const Inputs& inputs);

/// The positions of a node's inputs that hold quantised data, each followed by its scale and zero point.
std::vector<int> quantised_inputs(const onnx::NodeProto& node);

}  // namespace bcast
