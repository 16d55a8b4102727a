#pragma once

// The CSV of ggml's test-backend-ops.

#include "store/results_file.hpp"

namespace bcast {

/// Writes the cases that the format can describe, in support mode, where only a checked pass says "yes".
/// Returns how many there were; with none, it writes nothing.
uint64_t write_backend_ops(const Path& file, const TargetName& target, const ResultTable& results);

}  // namespace bcast
