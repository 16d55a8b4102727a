#include "rules/rule_finder.hpp"

#include <algorithm>
#include <bit>

#include "rules/split.hpp"
#include "support/hash.hpp"

namespace bcast {
namespace {

constexpr size_t wanted_sample = 500;
constexpr size_t background_sample = 600;
constexpr size_t counterexamples_per_guess = 150;
constexpr size_t counterexamples_kept = 900;
constexpr int fresh_guesses = 4;
constexpr size_t most_conditions = 20;
/// After this many poor rules in a row, what is left is noise.
constexpr int patience = 16;

/// One row from each of `count` equal parts. Not at a fixed stride, which would fall in step with a grid.
Rows spread(const Rows& rows, size_t count) {
    if (rows.size() <= count) return rows;
    Rows sample;
    sample.reserve(count);
    for (size_t i = 0; i < count; ++i)
        sample.push_back(rows[i * rows.size() / count + mix(0, i) % (rows.size() / count)]);
    return sample;
}

/// Puts conditions in the order of the vocabulary, and joins those that exclude values of one property.
void tidy(Conjunction& conditions, const CaseTable& table) {
    std::ranges::stable_sort(conditions, [&](const Condition& left, const Condition& right) {
        return std::pair(table.column_of(*left.property), left.relation) <
               std::pair(table.column_of(*right.property), right.relation);
    });
    for (size_t i = conditions.size(); i-- > 1;) {
        Condition& first = conditions[i - 1];
        const Condition& second = conditions[i];
        if (first.property != second.property || second.relation != Relation::none_of) continue;
        if (first.relation == Relation::one_of) {
            std::erase_if(first.values, [&](const Value& value) { return !second.accepts(value); });
        } else {
            std::ranges::copy_if(second.values, std::back_inserter(first.values),
                                 [&](const Value& value) { return first.accepts(value); });
            std::ranges::sort(first.values);
        }
        conditions.erase(conditions.begin() + static_cast<ptrdiff_t>(i));
    }
}

}  // namespace

RuleFinder::RuleFinder(const CaseTable& table, const Groups& groups, uint16_t group, Rows wanted)
    : table_(table), groups_(groups), group_(group), wanted_(std::move(wanted)) {
    const size_t stride = std::max<size_t>(1, table.size() / background_sample);
    for (size_t first = 0; first + stride <= table.size(); first += stride)
        background_.push_back(static_cast<Row>(first + mix(0, first) % stride));
}

Sample RuleFinder::matches(const Conjunction& conditions) const {
    Sample matched;
    table_.scan(conditions, false, [&](Row row, uint32_t /*missed*/) {
        if (groups_[row] != any_group) (groups_[row] == group_ ? matched.wanted : matched.unwanted).push_back(row);
    });
    return matched;
}

std::optional<Conjunction> RuleFinder::exact_rule() {
    Sample sample{spread(wanted_, wanted_sample), background_};
    if (poor_rules_ > 0) {
        // The rows that are left have little in common, so look at those of one setup.
        const uint32_t setup = table_.halves(wanted_[mix(wanted_.size(), poor_rules_) % wanted_.size()])[0];
        Rows alike;
        std::ranges::copy_if(wanted_, std::back_inserter(alike),
                             [&](Row row) { return table_.halves(row)[0] == setup; });
        sample.wanted = spread(alike, wanted_sample);
    }
    // Suites list similar cases side by side, so a row's neighbours show where a rule must stop.
    for (const Row row : sample.wanted) {
        if (row > 0) sample.unwanted.push_back(row - 1);
        if (row + 1 < table_.size()) sample.unwanted.push_back(row + 1);
    }
    sample.unwanted.insert(sample.unwanted.end(), counterexamples_.begin(), counterexamples_.end());
    std::erase_if(sample.unwanted, [&](Row row) { return groups_[row] == any_group || groups_[row] == group_; });
    Conjunction conditions;
    for (int guess = 1; conditions.size() <= most_conditions; ++guess) {
        const auto found = separate(table_, sample);
        if (!found) {
            // No property tells these rows from their neighbours.
            std::erase_if(wanted_, [&](Row row) { return std::ranges::binary_search(sample.wanted, row); });
            break;
        }
        conditions.insert(conditions.end(), found->begin(), found->end());
        const Sample matched = matches(conditions);
        if (matched.unwanted.empty()) return conditions;
        const Rows missed = spread(matched.unwanted, counterexamples_per_guess);
        counterexamples_.insert(counterexamples_.begin(), missed.begin(), missed.end());
        counterexamples_.resize(std::min(counterexamples_.size(), counterexamples_kept));
        if (guess < fresh_guesses) {
            conditions.clear();
            sample.unwanted.insert(sample.unwanted.end(), missed.begin(), missed.end());
        } else {
            // From here on the rule only grows, so the search must end.
            sample = {spread(matched.wanted, wanted_sample), spread(matched.unwanted, counterexamples_kept)};
        }
    }
    return std::nullopt;
}

void RuleFinder::widen(Conjunction& conditions) const {
    for (bool changed = true; changed;) {
        std::vector<uint32_t> columns;
        std::vector<std::vector<Tally>> tallies;
        for (const Condition& condition : conditions) {
            columns.push_back(static_cast<uint32_t>(table_.column_of(*condition.property)));
            tallies.emplace_back(table_.columns()[columns.back()].values.size());
        }
        // For each condition, the rows that meet all the others.
        const std::vector<Column>& all = table_.columns();
        uint32_t covered = 0;
        table_.scan(conditions, true, [&](Row row, uint32_t missed) {
            if (groups_[row] == any_group) return;
            const auto count = [&](size_t i) {
                Tally& tally = tallies[i][table_.code(all[columns[i]], row)];
                ++(groups_[row] == group_ ? tally.wanted : tally.unwanted);
            };
            if (missed != 0) return count(std::countr_zero(missed));
            ++covered;
            for (size_t i = 0; i < conditions.size(); ++i) count(i);
        });

        changed = false;
        for (size_t i = 0; i < conditions.size() && !changed; ++i) {
            changed = std::ranges::all_of(tallies[i], [](Tally tally) { return tally.unwanted == 0; });
            if (changed) conditions.erase(conditions.begin() + static_cast<ptrdiff_t>(i));
        }
        for (size_t i = 0; i < conditions.size() && !changed; ++i) {
            const auto pure = choose_splits(table_, columns[i], tallies[i]).pure;
            changed = pure && (pure->kept.wanted > covered ||
                               (pure->kept.wanted == covered && pure->codes.size() < conditions[i].values.size()));
            if (changed) conditions[i] = pure->condition(table_);
        }
    }
    tidy(conditions, table_);
}

std::optional<Conjunction> RuleFinder::next() {
    while (poor_rules_ < patience) {
        std::erase_if(wanted_, [&](Row row) { return groups_[row] != group_; });
        if (wanted_.size() < 2) break;
        auto conditions = exact_rule();
        if (!conditions) {
            ++poor_rules_;
            continue;
        }
        widen(*conditions);
        const Rows covered = matches(*conditions).wanted;
        const bool shorter_than_ids = covered.size() >= 2 && covered.size() * 2 >= conditions->size();
        poor_rules_ = shorter_than_ids && covered.size() * 200 >= wanted_.size() ? 0 : poor_rules_ + 1;
        if (shorter_than_ids) return conditions;
        std::erase_if(wanted_, [&](Row row) { return std::ranges::binary_search(covered, row); });
    }
    return std::nullopt;
}

}  // namespace bcast
