#pragma once

#include "defects/defect.hpp"
#include "defects/learner.hpp"

namespace bcast {

/// Failures of one status that are taken for one defect, as rows of the evidence.
struct Group {
    Row witness;
    Rows owned = {};  ///< Known to be its own, from the suites or from experiments.
    Learned learned = {};
    RowFlags held = {};  ///< Whether its rule holds, for the rows that there were when it was learned.
    Rows failures = {};  ///< In the end, those that were to be explained.
    bool tested = false;
    FreshCheck fresh = {};

    bool holds(Row row) const { return row < held.size() && held[row]; }
};

/// What a rule for failures of status `own` should do with a row that is not of its defect.
Label label_of_other(Status own, Status other);

/// Whether the witness fails too with its first two operands swapped, so that a rule may have to hold in either order.
bool may_be_mirrored(const Evidence& evidence, const Group& group);

/// Variations of the group's failures and of other cases that its rule holds for.
std::vector<Case> fresh_cases(const Evidence& evidence, const Group& group, size_t count, uint64_t seed);

}  // namespace bcast
