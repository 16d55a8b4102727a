#pragma once

#include <onnx/onnx_pb.h>

namespace bcast {

/// The same model with each call of one of its functions replaced by the function's nodes. Throws InputError, before
/// it expands anything, for calls that go in a circle or past a limit.
onnx::ModelProto with_functions_inlined(const onnx::ModelProto& model);

/// A node's name, or for one that has none its op and output.
std::string label_of(const onnx::NodeProto& node);

}  // namespace bcast
