#pragma once

#include <onnx/onnx_pb.h>

#include <map>
#include <optional>

#include "semantics/tensor.hpp"

namespace bcast {

/// The most elements of a constant whose data is kept. Longer lists are not shapes.
constexpr int64_t largest_folded = 256;

inline bool is_onnx_domain(std::string_view domain) {
    return domain.empty() || domain == "ai.onnx";
}

/// What is known of one value of a model.
struct Known {
    int type = 0;  ///< TensorProto.DataType, or 0 if that is unknown too.
    std::optional<Shape> shape = {};
    std::optional<onnx::TensorProto> data = {};  ///< Of a small constant.
    bool constant = false;
    std::vector<std::string> producers = {};  ///< The last few ops that lead to it, each by its first input.
};

using Inputs = std::vector<const Known*>;

/// A tensor that the model holds.
Known known_from(const onnx::TensorProto& tensor);

const onnx::AttributeProto* attribute_of(const onnx::NodeProto& node, std::string_view name);

int64_t integer_attribute(const onnx::NodeProto& node, std::string_view name, int64_t otherwise);
double real_attribute(const onnx::NodeProto& node, std::string_view name, double otherwise);

/// The data that a tensor holds itself, if it is of a type that bcast has and of the right length.
std::optional<Tensor> tensor_of(const onnx::TensorProto& data);

/// Gives the data of an integer or bool constant as i64.
std::optional<Tensor> integers_of(const Known& value);
Known constant_from(const Tensor& integers, int type);

/// The newest opset that the linked ONNX library knows.
int newest_known_opset();

/// One node's outputs by the ONNX library's inference. What it cannot tell is left unknown.
std::vector<Known> infer(onnx::NodeProto node, const Inputs& inputs, int opset);

}  // namespace bcast
