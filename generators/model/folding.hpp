#pragma once

#include "generators/model/inference.hpp"
#include "semantics/op.hpp"

namespace bcast {

/// The op of bcast's that a node is, if any.
const Op* elementwise_op(const onnx::NodeProto& node);

/// The tensor of a Constant node.
Known constant_of(const onnx::NodeProto& node);

/// Adds the data to `output` where the node does arithmetic on shapes, since a later Reshape or Expand needs it.
void fold(const onnx::NodeProto& node, const Inputs& inputs, Known& output);

}  // namespace bcast
