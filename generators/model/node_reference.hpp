#pragma once

// What a model's node must give, with its attributes, one element at a time.

#include <functional>

#include "generators/model/inference.hpp"
#include "semantics/op.hpp"

namespace bcast {

/// Each element may have been off by `share` of itself, and by `slack`.
struct NoisyOperand {
    Tensor tensor;
    double share;
    double slack;
};

struct Bounds {
    double value;  ///< NaN where ONNX does not define the result.
    double low;
    double high;
};

struct NodeReference {
    Shape shape;
    int64_t terms;  ///< That go into one element.
    /// The bounds may be narrower than they could be, if `given` is within them.
    std::function<Bounds(int64_t index, double given)> at;
};

/// Nothing for incompatible shapes, and for forms of Attention that it lacks. It refers to `operands`.
std::optional<NodeReference> reference_for(const onnx::NodeProto& node, const Op& op,
                                           const std::vector<NoisyOperand>& operands, double noise);

}  // namespace bcast
