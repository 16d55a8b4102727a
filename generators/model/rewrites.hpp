#pragma once

#include "generators/model/model_inputs.hpp"

namespace bcast {

/// One way of writing a node that means the same.
struct Rewrite {
    std::string words;                   ///< "split into nodes of two operands"
    std::vector<onnx::NodeProto> nodes;  ///< The last gives the node's own output.
    std::vector<onnx::TensorProto> constants;
};

/// The cheapest first. `graphs` are the model at enough sets of extents to show which extents vary, and `listed` is the
/// node's place in their lists of nodes.
std::vector<Rewrite> rewrites_of(const std::vector<const ModelGraph*>& graphs, size_t listed);

/// Puts a rewrite in place of the node that gives `output`.
void apply(const Rewrite& rewrite, const std::string& output, onnx::ModelProto& model);

}  // namespace bcast
