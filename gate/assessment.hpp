#pragma once

#include "gate/changes.hpp"
#include "gate/gate.hpp"
#include "store/results_file.hpp"

namespace bcast {

enum class ExitStatus : uint8_t {
    as_expected = 0,
    not_as_expected = 1,
    bad_input = 2,
    cannot_run = 77,
    interrupted = 130
};

/// A run held against what was expected of it.
struct Assessment {
    const StoredRun& run;
    const ResultTable& results;
    Baseline baseline;
    std::string expected_option;   ///< For commands: " --expected DIR", unless that is the default.
    Verdict verdict = {};          ///< Points into `baseline`.
    Explanation explanation = {};  ///< Empty until the defects have been sought.
    Changes changes = {};
};

ExitStatus exit_status(const Assessment& assessment);

/// The deviations, by defect.
Changes changes_in(const ResultTable& results, const Baseline& baseline, const Verdict& verdict,
                   const Explanation& explanation);

/// Adds what the runs behind some results found, as far as the expected file does not say otherwise.
void add_stored_defects(Knowledge& known, const ResultTable& results, const std::vector<Defect>& stored);

}  // namespace bcast
