#pragma once

#include "defects/inquiry.hpp"
#include "store/run_record.hpp"

namespace bcast {

/// All that the reports across targets need of one.
struct TargetResults {
    const RunRecord& record;
    const ResultTable& results;
    const Explanation& explanation;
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

/// One defect's share of one op.
struct OpDefect {
    const Defect* defect;
    size_t count;
    Row example;
};

/// For each op, the worst first.
std::vector<std::vector<OpDefect>> defects_by_op(const TargetResults& target);

/// ops.md: a target's defects, op by op.
std::string ops_markdown(const TargetResults& target);

}  // namespace bcast
