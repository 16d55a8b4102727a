#pragma once

#include <span>

#include "rules/case_table.hpp"

namespace bcast {

/// How many rows that a rule should cover, and should not, have one value of a property.
struct Tally {
    uint32_t wanted = 0;
    uint32_t unwanted = 0;

    bool operator==(const Tally&) const = default;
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

/// Ways to weigh wanted rows against purity. Gain alone can chip at a mixed set for ever; caution alone settles for
/// small rules.
enum class Strategy : uint8_t { bold, balanced, cautious };
constexpr std::array<Strategy, 3> strategies{Strategy::bold, Strategy::balanced, Strategy::cautious};

double merit(Strategy strategy, Tally before, Tally after);

struct SplitChoice {
    std::array<std::optional<Split>, strategies.size()> promising;  ///< Of those that keep some unwanted rows.
    std::optional<Split> pure;                                      ///< Keeps the most wanted rows and no unwanted one.
};

/// The best conditions on a column, given the tally for each of its values.
SplitChoice choose_splits(const CaseTable& table, uint32_t column, std::span<const Tally> tallies);

}  // namespace bcast
