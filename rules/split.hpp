#pragma once

#include <span>

#include "rules/case_table.hpp"

namespace bcast {

/// How many rows that a rule should cover, and should not, have one value of a property.
struct Tally {
    uint32_t wanted = 0;
    uint32_t unwanted = 0;
};

/// A condition on one column, by codes, with the rows that it lets through.
struct Split {
    uint32_t column = 0;
    Relation relation = Relation::one_of;
    std::vector<uint16_t> codes;
    Tally kept;

    bool accepts(const Column& of, uint16_t code) const;
    Condition condition(const CaseTable& table) const;
};

struct SplitChoice {
    std::optional<Split> informative;  ///< Best trades wanted rows for purity.
    std::optional<Split> pure;         ///< Keeps the most wanted rows and no unwanted one.
};

/// The best conditions on a column, given the tally for each of its values.
SplitChoice choose_splits(const CaseTable& table, uint32_t column, std::span<const Tally> tallies);

/// FOIL's information gain.
double gain(Tally before, Tally after);

}  // namespace bcast
