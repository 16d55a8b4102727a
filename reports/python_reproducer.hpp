#pragma once

#include "reports/reproducer.hpp"
#include "runners/protocol/manifest.hpp"

namespace bcast {

/// For an adapter's target: a program that needs only the adapter and model.onnx, and exits as the C++ one does.
Reproducer python_reproducer_for(const Staging& staging, const Target& target, std::string_view title);

}  // namespace bcast
