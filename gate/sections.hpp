#pragma once

// How the sections of format 1 hold a run.

#include "gate/expected.hpp"
#include "store/result_table.hpp"
#include "support/sparse_column.hpp"

namespace bcast {

/// Whether a shipped suite lists a case. One that is run by id, or in a suite with no section, is held to that suite's.
using SuiteHasCase = std::function<bool(const std::string& suite, const Op& op, const std::string& id)>;

/// For each row, the line that decides it, if any.
SparseColumn<const Expectation*> deciding_lines(const ResultTable& results, const Expected& expected,
                                                const SuiteHasCase& suite_has);

}  // namespace bcast
