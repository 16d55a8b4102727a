#pragma once

#include "generators/case_stream.hpp"
#include "semantics/trial.hpp"
#include "support/files.hpp"

namespace bcast {

/// A test_data_set folder for each trial, as ONNX's own tests have them.
void write_onnx_data(const Path& folder, const std::vector<Trial>& trials);

/// Writes a folder for each model, and says what it wrote and what it left out.
std::string export_cases(const Selection& selection, const Path& folder);

}  // namespace bcast
