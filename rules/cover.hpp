#pragma once

#include "rules/rule_finder.hpp"

namespace bcast {

/// A rule and the rows that it is the first to cover.
struct Covering {
    Rule rule;
    uint16_t group;
    Rows rows;
};

/// For each group but 0, rules that cover all its rows and no row of another group. Rows that no good rule covers
/// get a rule each, by id. Ordered by group, then the largest first.
std::vector<Covering> exact_cover(const CaseTable& table, Groups groups);

/// Numbers the distinct labels from 1. Past the numbers that there are, labels share the last.
class GroupNumbers {
public:
    uint16_t number_of(std::string_view label) {
        return static_cast<uint16_t>(std::min<uint32_t>(labels_.number_of(label) + 1, any_group - 1));
    }
    const std::string& label(uint16_t group) const { return labels_[group - 1]; }

private:
    Interner labels_;
};

}  // namespace bcast
