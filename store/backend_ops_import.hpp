#pragma once

// Reads the CSV of ggml's test-backend-ops.

#include <map>

#include "semantics/result.hpp"
#include "support/files.hpp"

namespace bcast {

/// Whether the tool has this op, with the parameters that bcast knows.
inline bool is_backend_op(std::string_view name) {
    return name == "add" || name == "sub" || name == "mul" || name == "div";
}

constexpr std::string_view backend_ops_suite = "test-backend-ops";

struct BackendOpsFile {
    std::map<std::string, std::vector<Result>> devices;
    uint64_t rows = 0;
    uint64_t other_rows = 0;
    uint64_t uncompared = 0;  ///< Cases that ggml's CPU backend declined, so that the tool did not run them.
    uint64_t failures_without_row = 0;
};

/// Nothing in it was checked against our reference, so success is `claimed`.
BackendOpsFile read_backend_ops(const Path& file);

}  // namespace bcast
