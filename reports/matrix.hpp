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

/// One op on one target.
struct Cell {
    const Mark* mark;
    StatusCounts counts;
    bool ran_few;  ///< Far fewer cases than another target, so that its mark promises less.

    bool has_run() const;
    std::string symbol() const;
};

constexpr Mark few_cases{"°", "it ran under a fifth as many cases as another target, which may show more"};

/// By target and op.
std::vector<std::vector<Cell>> matrix_of(const std::vector<TargetResults>& targets);

/// The cases that were put to the engine.
uint64_t cases_run(const StatusCounts& counts);

/// The address, within a report's folder, of the page's view of a target, or of one of its ops.
std::string page_link(const TargetName& target, std::string_view op = "");

/// The table of ops by targets. Each cell links to its part of `<target>/ops.md`, or else of the page.
std::string matrix_markdown(const std::vector<TargetResults>& targets, bool links_to_page);

/// ops.md: a target's defects, op by op.
std::string ops_markdown(const TargetResults& target);

}  // namespace bcast
