#pragma once

#include "gate/expected.hpp"
#include "rules/case_table.hpp"

namespace bcast {

/// In place of a set of outcomes: the case did not run, so what was expected of it stands.
constexpr StatusSet not_observed = 0;

/// Rewrites one suite's expectations so that they allow what was observed of each of its cases. Rules that still hold
/// stay as they are, and a comment follows its cases to their new rule.
std::vector<Expectation> revise(const CaseTable& suite, const std::vector<Expectation>& old,
                                const std::vector<StatusSet>& observed);

/// What to expect from now on of a case that was allowed `before`.
StatusSet revised_outcomes(StatusSet before, StatusSet observed);

}  // namespace bcast
