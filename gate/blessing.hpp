#pragma once

#include "gate/gate.hpp"

namespace bcast {

/// Results to record, with all that is known of them.
struct ToRecord {
    const ResultTable& results;
    const Verdict& verdict;
    const Explanation& explanation;
    /// For each row, every status that its case was seen to have, in any run or repetition. 0 if it did not run.
    std::vector<StatusSet> seen;
    std::set<Row> of_varying_cause;
    std::vector<std::string> whole_suites;  ///< Those that ran from end to end.
    bool widens = false;                    ///< Entries, and what was recorded of each case, stay and are added to.
};

/// An expected file and its record, to be written.
struct Blessed {
    Expected expected;
    std::string record;
    uint64_t newly_recorded = 0;
    std::vector<std::string> dropped_comments = {};
};

/// Entries stay as they are unless their defect is gone or was found anew. Sections of format 1 that the results cover
/// are taken out, and their comments go to the defects that have their cases.
Blessed blessed(const Baseline& baseline, const ToRecord& results, const std::string& record_name);

}  // namespace bcast
