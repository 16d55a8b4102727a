#include "gate/difference.hpp"

#include <algorithm>

#include "gate/severity.hpp"
#include "semantics/well_formed.hpp"

namespace bcast {
namespace {

std::optional<Change> change_between(const ResultTable::Kind& before, const ResultTable::Kind& after) {
    if (before.status == after.status) {
        if (before.kernel == after.kernel || before.kernel.empty() || after.kernel.empty()) return std::nullopt;
        return Change{Trend::moved, before.kernel, after.kernel, false, {}};
    }
    const Trend trend = after.status == Status::pass && is_failure(before.status) ? Trend::fixed
                        : is_failure(after.status) && !is_failure(before.status)  ? Trend::broken
                                                                                  : Trend::changed;
    const bool worse = is_worse(before.status, after.status);
    return Change{trend, std::string(info(before.status).name), std::string(info(after.status).name), worse, {}};
}

uint64_t count_not_run_again(const ResultTable& older, const ResultTable& newer) {
    const RowIndex index(newer.cases());
    uint64_t count = 0;
    for (Row row = 0, likely = 0; row < older.size(); ++row) {
        if (is_left_out(older.status(row))) continue;
        const auto new_row = index.find(older.cases().id(row), likely);
        if (new_row) likely = *new_row + 1;
        if (new_row ? newer.status(*new_row) == Status::skipped : why_undefined(older.cases().case_at(row)).empty())
            ++count;
    }
    return count;
}

}  // namespace

bool Difference::is_worse() const {
    return std::any_of(changes.begin(), changes.end(), [](const Change& change) { return change.worse; });
}

Difference difference(const ResultTable& older, const ResultTable& newer) {
    Difference result;
    const RowIndex index(older.cases());
    GroupNumbers numbers;
    // A case that failed before cannot break. Rules for breaks need not leave it out, and are then much shorter.
    Groups breaks(newer.size(), any_group);
    Groups others(newer.size(), any_group);
    for (Row row = 0; row < newer.size(); ++row) {
        if (newer.status(row) == Status::skipped) continue;
        const auto old_row = index.find(newer.cases().id(row), row);
        if (newer.status(row) == Status::not_applicable ||
            (old_row && older.status(*old_row) == Status::not_applicable)) {
            ++result.not_applicable;
            continue;
        }
        if (!old_row || older.status(*old_row) == Status::skipped) {
            ++result.only_new;
            result.only_new_failing += is_checked(newer.status(row)) && is_failure(newer.status(row)) ? 1 : 0;
            continue;
        }
        ++result.compared;
        const auto change = change_between(older.kind(*old_row), newer.kind(row));
        const uint16_t group = change ? numbers.number_of(change->before + '\n' + change->after) : 0;
        if (group > result.changes.size()) result.changes.push_back(*change);
        const bool broke = change && change->trend == Trend::broken;
        if (!is_failure(older.status(*old_row))) breaks[row] = broke ? group : 0;
        others[row] = broke ? 0 : group;
    }
    result.only_old = count_not_run_again(older, newer);
    for (Groups* groups : {&breaks, &others}) {
        for (Covering& covering : exact_cover(newer.cases(), std::move(*groups))) {
            Change& change = result.changes[covering.group - 1];
            change.count += covering.rows.size();
            change.rules.push_back(std::move(covering));
        }
    }
    std::stable_sort(result.changes.begin(), result.changes.end(), [](const Change& left, const Change& right) {
        return std::tuple(left.trend, !left.worse, right.count) < std::tuple(right.trend, !right.worse, left.count);
    });
    return result;
}

}  // namespace bcast
