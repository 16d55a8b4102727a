#pragma once

#include <onnxruntime_cxx_api.h>

#include "runners/engine.hpp"

namespace bcast::onnxruntime {

/// "cuda" for "CUDAExecutionProvider".
std::string device_of(const std::string& provider);

/// The providers of this build that a session can be given.
std::vector<DeviceEntry> devices();

void append_provider(Ort::SessionOptions& options, const std::string& device);

}  // namespace bcast::onnxruntime
