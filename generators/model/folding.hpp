#pragma once

#include "generators/model/inference.hpp"

namespace bcast {

/// The tensor of a Constant node.
Known constant_of(const onnx::NodeProto& node);

/// Adds the data to `output` where the node does arithmetic on shapes, since a later Reshape or Expand needs it.
void fold(const onnx::NodeProto& node, const Inputs& inputs, Known& output);

}  // namespace bcast
