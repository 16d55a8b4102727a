#pragma once

#include "gate/expected.hpp"
#include "store/result_table.hpp"

namespace bcast {

/// Whether a suite lists a case. A case that is run by id is held to the rules of the suite that it is from.
using SuiteHasCase = std::function<bool(const std::string& suite, const Op& op, const std::string& id)>;

/// For each row, the position of the first of `expectations` that matches it, or their count if none does.
std::vector<uint32_t> first_matches(const CaseTable& cases, const std::vector<Expectation>& expectations);

/// What each case may do. Where `used` is given, the expectations that decided a case are added to it.
std::vector<StatusSet> allowed_outcomes(const ResultTable& results, const Expected& expected,
                                        const SuiteHasCase& suite_has, std::vector<const Expectation*>* used = nullptr);

enum class Deviation : uint8_t { new_failure, other_failure, unexpected_pass };

/// The whole gating policy.
std::optional<Deviation> deviation_of(Status status, StatusSet allowed);

struct Verdict {
    std::vector<StatusSet> allowed;
    std::array<Rows, 3> deviations;          ///< By `Deviation`.
    std::vector<const Expectation*> unused;  ///< Rules of the suites that ran which decided no case.
    uint64_t unsteady = 0;                   ///< Cases that are allowed several outcomes.

    size_t deviation_count() const { return deviations[0].size() + deviations[1].size() + deviations[2].size(); }
};

Verdict gate(const ResultTable& results, const Expected& expected, const SuiteHasCase& suite_has);

}  // namespace bcast
