#pragma once

#include "defects/shrink.hpp"
#include "workflows/installation.hpp"

namespace bcast {

/// Writes a folder that shows a failure with nothing from bcast: the model and its data in ONNX's test layout, a C++
/// program with a script that builds and runs it, and a bug report. Returns the replay.txt with which the worker's
/// prebuilt program does the same.
std::string write_reproducer(const Path& folder, const Failure& failure, const Target& target,
                             const Description& description, const Installation& installation);

}  // namespace bcast
