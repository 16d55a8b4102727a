#pragma once

#include "defects/findings.hpp"
#include "store/run_record.hpp"

namespace bcast {

/// All that the reports across targets need of one.
struct TargetResults {
    const RunRecord& record;
    const ResultTable& results;
    std::vector<Finding> findings;
    std::string expected_option;
};

struct Mark {
    std::string_view symbol;
    std::string_view meaning;
};

std::span<const Mark> mark_table();

/// The worst that can be said of some cases.
const Mark& mark_for(const StatusCounts& counts);

/// The table of ops by targets. Each cell links to its part of `<target>/ops.md`.
std::string matrix_markdown(const std::vector<TargetResults>& targets);

/// One rule's share of one op.
struct OpFinding {
    Status status;
    const Rule* rule;
    size_t count;
    Row example;
};

/// The worst and largest first, and at most `most` for each op.
std::vector<std::vector<OpFinding>> findings_by_op(const TargetResults& target, size_t most);

/// ops.md: a target's findings, op by op.
std::string ops_markdown(const TargetResults& target);

}  // namespace bcast
