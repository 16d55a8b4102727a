#include "gate/changes.hpp"

#include <algorithm>
#include <utility>

namespace bcast {
namespace {

using Kind = DefectChange::Kind;

void note(std::map<DefectNumber, DefectChange>& changes, Kind kind, const std::vector<Defect>& defects,
          DefectNumber number, Row row, Status other, bool worse) {
    if (number == no_defect) return;
    auto change = changes.find(number);
    if (change == changes.end())
        change = changes.emplace(number, DefectChange{kind, defects[number], 0, false, {}, row}).first;
    ++change->second.cases;
    ++change->second.others[other];
    if (worse && !std::exchange(change->second.worse, true)) change->second.example = row;
}

}  // namespace

ChangeTally::ChangeTally(const std::vector<Defect>& older, std::vector<uint64_t> sizes,
                         const std::vector<Defect>& newer)
    : older_(older), sizes_(std::move(sizes)), newer_(newer), compared_(older.size()), was_there_(newer.size()) {}

void ChangeTally::add(Row row, Shift shift, Status before, DefectNumber old_defect, Status after,
                      DefectNumber new_defect) {
    ++cases_[static_cast<size_t>(shift)];
    if (old_defect != no_defect && !is_left_out(after)) ++compared_[old_defect];
    if (shift == Shift::none) {
        if (new_defect != no_defect) was_there_[new_defect] = true;
        return;
    }
    if (old_defect != no_defect && new_defect != no_defect && older_[old_defect].id == newer_[new_defect].id)
        return note(changed_, Kind::changed, newer_, new_defect, row, before, is_for_the_worse(shift));
    note(lost_, Kind::narrower, older_, old_defect, row, after, false);
    note(gained_, Kind::wider, newer_, new_defect, row, before, is_for_the_worse(shift));
}

Changes ChangeTally::finish() const {
    Changes changes{{}, cases_};
    const auto has = [](const std::vector<Defect>& defects, const std::string& id) {
        return std::ranges::any_of(defects, [&](const Defect& each) { return each.id == id; });
    };
    for (const auto& [number, gain] : gained_) {
        if (!was_there_[number] && !has(older_, gain.defect.id))
            changes.defects.emplace_back(gain).kind = Kind::added;
        else
            changes.defects.push_back(gain);
    }
    for (const auto& [number, change] : changed_) changes.defects.push_back(change);
    for (const auto& [number, loss] : lost_) {
        DefectChange& change = changes.defects.emplace_back(loss);
        // Where defects overlap, a few of its cases go on failing for another's sake.
        if (compared_[number] >= sizes_[number] && 2 * loss.cases > sizes_[number] && !has(newer_, loss.defect.id))
            change.kind = loss.others.contains(Status::pass) ? Kind::fixed : Kind::replaced;
    }
    std::ranges::stable_sort(changes.defects, [](const DefectChange& left, const DefectChange& right) {
        return std::tuple(left.kind, place_in_reports(left.defect.status), right.cases) <
               std::tuple(right.kind, place_in_reports(right.defect.status), left.cases);
    });
    return changes;
}

}  // namespace bcast
