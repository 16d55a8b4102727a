#pragma once

#include "workflows/scan/model_runner.hpp"

namespace bcast {

/// The first node whose output `is_bad`, given that the model's outputs are. It asks about few. -1 if it finds none.
int first_bad_node(const ModelGraph& graph, const std::function<bool(const std::string& tensor)>& is_bad);

/// Whether two results of a whole model, or of its first part, differ by more than its rounding explains.
bool differ(const Tensor& one, const Tensor& other, const ModelGraph& graph, const Reading& reading);

/// Whether a node turns a lost digit among its inputs into another result, or gives another by design.
bool is_unsteady(const onnx::NodeProto& node);

}  // namespace bcast
