#include "rules/split.hpp"

#include <algorithm>
#include <cmath>

namespace bcast {
namespace {

/// A longer list of words describes the data and no longer explains it.
constexpr size_t longest_list = 14;

Tally operator+(Tally left, Tally right) {
    return {left.wanted + right.wanted, left.unwanted + right.unwanted};
}
Tally operator-(Tally left, Tally right) {
    return {left.wanted - right.wanted, left.unwanted - right.unwanted};
}

double purity(Tally tally) {
    return static_cast<double>(tally.wanted) / (tally.wanted + tally.unwanted);
}

bool is_absent(const Column& column, uint16_t code) {
    return std::holds_alternative<std::monostate>(column.values[code]);
}

class Chooser {
public:
    Chooser(uint32_t column, Tally all) : column_(column), all_(all) {}

    /// Of equally good offers the first stands, so callers offer the plainest first.
    void offer(Relation relation, std::span<const uint16_t> codes, Tally kept) {
        if (kept.wanted == 0 || kept.unwanted == all_.unwanted) return;
        const auto split = [&] { return Split{column_, relation, {codes.begin(), codes.end()}, kept}; };
        if (kept.unwanted == 0) {
            if (!choice.pure || kept.wanted > choice.pure->kept.wanted) choice.pure = split();
        } else if (purity(kept) > purity(all_)) {
            for (size_t i = 0; i < strategies.size(); ++i) {
                const double offered = merit(strategies[i], all_, kept);
                if (offered <= best_merits_[i]) continue;
                best_merits_[i] = offered;
                choice.promising[i] = split();
            }
        }
    }

    SplitChoice choice;

private:
    uint32_t column_;
    Tally all_;
    std::array<double, strategies.size()> best_merits_{};
};

void offer_numbers(Chooser& chooser, std::span<const uint16_t> codes, std::span<const Tally> tallies, Tally present) {
    for (const uint16_t& code : codes) chooser.offer(Relation::one_of, {&code, 1}, tallies[code]);
    Tally below;
    for (const uint16_t& code : codes) {
        if (tallies[code].wanted > 0) chooser.offer(Relation::at_least, {&code, 1}, present - below);
        below = below + tallies[code];
        if (tallies[code].wanted > 0) chooser.offer(Relation::at_most, {&code, 1}, below);
    }
    for (const uint16_t& code : codes) chooser.offer(Relation::none_of, {&code, 1}, present - tallies[code]);
}

/// The best set of words is always some number of the purest ones.
void offer_words(Chooser& chooser, std::vector<uint16_t>& codes, std::span<const Tally> tallies) {
    std::ranges::stable_sort(
        codes, [&](uint16_t left, uint16_t right) { return purity(tallies[left]) > purity(tallies[right]); });
    Tally kept;
    for (size_t count = 1; count <= codes.size(); ++count) {
        kept = kept + tallies[codes[count - 1]];
        const bool by_exclusion = count < codes.size() && codes.size() - count < count;
        const auto listed = by_exclusion ? std::span(codes).subspan(count) : std::span(codes).first(count);
        if (listed.size() <= longest_list)
            chooser.offer(by_exclusion ? Relation::none_of : Relation::one_of, listed, kept);
    }
}

}  // namespace

double merit(Strategy strategy, Tally before, Tally after) {
    const double wanted = after.wanted;
    if (strategy == Strategy::bold)
        return wanted * std::log(purity(after) / purity(before));  // FOIL's information gain.
    // Wanted rows for each unwanted one, which a few rows cannot make large.
    return wanted / (after.unwanted + (strategy == Strategy::balanced ? 2 + before.wanted / 8.0 : 3.0));
}

bool Split::accepts(const Column& of, uint16_t code) const {
    if (is_absent(of, code)) return false;
    if (relation == Relation::at_least) return code >= codes.front();
    if (relation == Relation::at_most) return code <= codes.front();
    return std::ranges::contains(codes, code) == (relation == Relation::one_of);
}

Condition Split::condition(const CaseTable& table) const {
    const Column& of = table.columns()[column];
    Condition made{of.property, relation, {}};
    for (const uint16_t code : codes) made.values.push_back(of.values[code]);
    std::ranges::sort(made.values);
    return made;
}

SplitChoice choose_splits(const CaseTable& table, uint32_t column, std::span<const Tally> tallies) {
    const Column& of = table.columns()[column];
    std::vector<uint16_t> codes;
    Tally all;
    Tally present;
    for (size_t index = 0; index < tallies.size(); ++index) {
        const auto code = static_cast<uint16_t>(index);
        if (tallies[code].wanted + tallies[code].unwanted == 0) continue;
        all = all + tallies[code];
        if (is_absent(of, code)) continue;
        present = present + tallies[code];
        codes.push_back(code);
    }
    Chooser chooser(column, all);
    if (of.property->kind == PropertyKind::word) {
        offer_words(chooser, codes, tallies);
    } else if (of.property->kind == PropertyKind::number) {
        offer_numbers(chooser, codes, tallies, present);
    } else {
        for (const uint16_t& code : codes) chooser.offer(Relation::one_of, {&code, 1}, tallies[code]);
    }
    return std::move(chooser.choice);
}

}  // namespace bcast
