#pragma once

// How the sections of format 1 hold a run.

#include "gate/expected.hpp"
#include "store/result_table.hpp"

namespace bcast {

/// Whether a shipped suite lists a case. One that is run by id, or in a suite with no section, is held to that suite's.
using SuiteHasCase = std::function<bool(const std::string& suite, const Op& op, const std::string& id)>;

/// For each row, the position of the first of `expectations` that matches it, or their count if none does.
std::vector<uint32_t> first_matches(const CaseTable& cases, const std::vector<Expectation>& expectations);

/// For each row, the line that decides it, if any.
std::vector<const Expectation*> deciding_lines(const ResultTable& results, const Expected& expected,
                                               const SuiteHasCase& suite_has);

}  // namespace bcast
