#pragma once

#include <set>

#include "generators/model/model_graph.hpp"

namespace bcast {

using Names = std::set<std::string>;

/// A part of a model, as a model of its own. Quantised tensors go in and come out as floats.
struct Cut {
    onnx::ModelProto model;
    std::vector<std::string> inputs;   ///< By their names in the whole, in the order of the part's own.
    std::vector<std::string> outputs;  ///< Likewise.
};

/// Unless `is_fixed`, only the rank of the shape is declared.
void declare_value(onnx::ValueInfoProto& value, const std::string& name, int type, const std::optional<Shape>& shape,
                   bool is_fixed);

/// The positions of the nodes that compute `tensors` from `edges` and from the model's inputs, ascending.
std::vector<int> ancestors(const ModelGraph& graph, const std::vector<std::string>& tensors, const Names& edges);

Cut cut_of(const ModelGraph& graph, const std::vector<std::string>& outputs, const Names& edges);

/// Where to cut so that a node keeps all that an engine might fuse it with. It goes through none of `stops`.
Names edges_near(const ModelGraph& graph, const Site& site, const Names& stops);

/// Equal for cuts that differ only in their names and weights.
uint64_t likeness_of(const Cut& cut);

}  // namespace bcast
