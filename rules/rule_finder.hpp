#pragma once

#include "rules/beam_search.hpp"

namespace bcast {

/// For each row of a table, the number of the group that rules should tell it apart by.
using Groups = std::vector<uint16_t>;

/// Any rule may cover such a row, or leave it.
constexpr uint16_t any_group = UINT16_MAX;

/// Finds rules that cover rows of one group and no row of another. It searches a sample, then checks and widens the
/// rule on the whole table. Rows may move to `any_group` between calls.
class RuleFinder {
public:
    RuleFinder(const CaseTable& table, const Groups& groups, uint16_t group, Rows wanted);

    /// A rule for as many as possible of the wanted rows that are still in the group. Nothing once the rest are
    /// better listed by id.
    std::optional<Conjunction> next();

    /// Drops and relaxes conditions for as long as the rule stays exact.
    void widen(Conjunction& conditions) const;

    /// The rows of the group that a rule covers, and those of other groups.
    Sample matches(const Conjunction& conditions) const;

private:
    std::optional<Conjunction> exact_rule();

    const CaseTable& table_;
    const Groups& groups_;
    uint16_t group_;
    Rows wanted_;
    Rows background_;       ///< An even sample of the other groups.
    Rows counterexamples_;  ///< Rows that earlier guesses wrongly covered. They lie near the boundary.
    int poor_rules_ = 0;
};

}  // namespace bcast
