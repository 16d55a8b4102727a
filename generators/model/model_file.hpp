#pragma once

#include <onnx/onnx_pb.h>

#include "support/files.hpp"

namespace bcast {

/// A model without the data of its large tensors, which is not even read from disk.
onnx::ModelProto read_model_outline(const Path& file);

}  // namespace bcast
