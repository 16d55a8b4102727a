#pragma once

#include "defects/evidence.hpp"

namespace bcast {

/// What a condition should do with a row of the evidence.
enum class Label : uint8_t {
    ignore,
    cover,
    avoid,         ///< It passes.
    rather_avoid,  ///< It fails otherwise, which may hide this defect.
};

struct Learned {
    Rule rule;
    uint64_t covered = 0;
    uint64_t missed = 0;
    uint64_t wrongly_covered = 0;
    double cost = 0;  ///< Its errors and its length together. Less is better.
};

/// The rule that holds for `anchor` and best tells the labels apart, for its length. It has alternatives only where one
/// conjunction does much worse.
Learned learn_rule(const Evidence& evidence, const std::vector<Label>& labels, Row anchor, bool may_be_mirrored);

/// Conjunctions that cover few passes, one after another, until every row to cover has one or there are `most`.
Rule learn_cover(const Evidence& evidence, std::vector<Label> labels, size_t most);

/// At most `count` of some rows, from end to end.
Rows spread(const Rows& rows, size_t count, uint64_t seed);

/// Of some rows, the one that a reader would most like as an example.
Row simplest_of(const Evidence& evidence, const Rows& rows);

/// How any rule does on the labels.
Learned rate(const Evidence& evidence, const std::vector<Label>& labels, Rule rule);

}  // namespace bcast
