#pragma once

#include "semantics/trial.hpp"

namespace bcast {

/// What the names of trial `index` end with in a model of `count` trials.
std::string name_suffix(size_t index, size_t count);

constexpr std::string_view output_name = "out";

/// Throws NotApplicable for a mix of types that ONNX does not allow.
void require_onnx_types(const Case& item);

/// A serialised ModelProto that holds the trials side by side. Output extents are symbolic, which keeps the answer
/// out of the model.
std::string onnx_model(std::span<const Trial> trials);

/// A serialised TensorProto, whose raw data comes last.
std::string onnx_tensor(std::string_view name, const Tensor& tensor);

/// Reads back what `onnx_tensor` wrote.
NamedTensor parse_onnx_tensor(std::string_view bytes);

}  // namespace bcast
