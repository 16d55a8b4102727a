#pragma once

#include "gate/changes.hpp"

namespace bcast {

/// Results with the defect of each failure.
struct ExplainedResults {
    ResultTable results;
    Explanation explanation;
};

/// Cases whose outcome stayed, and that went from one kernel to another.
struct KernelMove {
    std::string before;
    std::string after;
    uint64_t cases = 0;
    std::string example = {};
};

struct Difference {
    Changes changes;
    std::vector<std::string> examples = {};  ///< For each change of a defect, one of the cases.
    std::vector<KernelMove> moves = {};
    uint64_t compared = 0;
    uint64_t only_old = 0;  ///< They ran before, and not now.
    uint64_t only_new = 0;
    uint64_t only_new_failing = 0;  ///< Nothing shows that these failed before.
    uint64_t not_applicable = 0;    ///< On one side or both.

    /// Whether something may have got worse unseen.
    bool has_gaps() const { return only_old > 0 || only_new_failing > 0; }
};

Difference difference(const ExplainedResults& older, const ExplainedResults& newer);

}  // namespace bcast
