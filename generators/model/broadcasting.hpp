#pragma once

#include "generators/model/inference.hpp"
#include "semantics/op.hpp"

namespace bcast {

/// How a node broadcasts.
struct Broadcasting {
    const Op* op;                ///< Null for an op that broadcasts, but is in no suite.
    std::vector<int> positions;  ///< Of its operands among its inputs.
    bool is_qlinear = false;     ///< A scale and a zero point follow each operand, and then come the result's.
};

std::optional<Broadcasting> broadcasting_of(const onnx::NodeProto& node);

/// The shape that an operand is broadcast as. Before opset 7, the second could be aligned with any axis.
Shape aligned_shape(const onnx::NodeProto& node, int opset, const Shape& first, Shape second);

}  // namespace bcast
