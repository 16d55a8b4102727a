#pragma once

#include "defects/inquiry.hpp"
#include "gate/baseline.hpp"
#include "gate/sections.hpp"
#include "gate/severity.hpp"

namespace bcast {

enum class Deviation : uint8_t { new_failure, other_failure, unexpected_pass };

/// Nothing if a case did as it may. `cause` is that of its one expected status.
std::optional<Deviation> deviation_of(Fate fate, StatusSet allowed, std::string_view cause = {});

struct Verdict {
    std::vector<StatusSet> allowed;
    SparseColumn<const Recorded*> recorded;  ///< Null for a case that was never recorded.
    SparseColumn<const Expectation*> lines;  ///< The line of format 1 that decided a case.
    Knowledge known;
    std::array<Rows, 3> deviations;          ///< By `Deviation`.
    std::vector<const Expectation*> unused;  ///< Lines of the suites that ran which decided no case.
    uint64_t unsteady = 0;                   ///< Cases that are allowed several outcomes.
    uint64_t by_condition = 0;               ///< Failures that were never recorded, and are of known defects.

    size_t deviation_count() const { return deviations[0].size() + deviations[1].size() + deviations[2].size(); }
    std::string_view expected_cause(Row row) const {
        return recorded[row] != nullptr && !recorded[row]->varies() ? std::string_view(recorded[row]->cause) : "";
    }
};

/// A recorded case must do as it did. Any other must pass, or meet a known defect's condition and fail for its cause.
Verdict gate(const ResultTable& results, const Baseline& baseline, const SuiteHasCase& suite_has);

/// The tested defect whose condition a failure meets, and whose cause it has.
DefectNumber known_by_condition(const std::vector<Defect>& defects, const ResultTable& results, Row row);

}  // namespace bcast
