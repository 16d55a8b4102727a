#pragma once

// The CSV of ggml's test-backend-ops: written, and read back.

#include "reports/results_file.hpp"

namespace bcast {

constexpr std::string_view backend_ops_suite = "test-backend-ops";

struct BackendOpsFile {
    std::map<std::string, std::vector<Result>> devices;
    uint64_t rows = 0;
    uint64_t other_rows = 0;
};

/// Nothing in it was checked against our reference, so success is `claimed`.
BackendOpsFile read_backend_ops(const Path& file);

/// Writes the cases that the format can describe, in support mode, where only a checked pass says "yes".
/// Returns how many there were; with none, it writes nothing.
uint64_t write_backend_ops(const Path& file, const TargetName& target, const ResultTable& results);

}  // namespace bcast
