#include "rules/cover.hpp"

#include <algorithm>
#include <future>
#include <map>

namespace bcast {
namespace {

std::map<uint16_t, Rows> rows_by_group(const Groups& groups) {
    std::map<uint16_t, Rows> members;
    for (Row row = 0; row < groups.size(); ++row) {
        if (groups[row] != 0 && groups[row] != any_group) members[groups[row]].push_back(row);
    }
    return members;
}

void assign(Groups& groups, const Rows& rows, uint16_t group) {
    for (const Row row : rows) groups[row] = group;
}

void cover_by_id(const CaseTable& table, Groups& groups, uint16_t group, const Rows& rows,
                 std::vector<Covering>& cover) {
    // A case that two suites share has two rows.
    std::map<std::string, size_t> listed;
    for (const Row row : rows) {
        if (groups[row] != group) continue;
        const auto [entry, added] = listed.try_emplace(table.id(row), cover.size());
        if (added) cover.push_back({rule_for_case(entry->first), group, {}});
        cover[entry->second].rows.push_back(row);
        groups[row] = any_group;
    }
}

/// Greedy search finds rules that later ones make needless. Each covering comes with all the rows that it matches.
void drop_needless(std::vector<Covering>& cover, size_t row_count) {
    std::ranges::stable_sort(
        cover, [](const Covering& left, const Covering& right) { return left.rows.size() > right.rows.size(); });
    if (cover.size() < 2) return;
    std::vector<uint16_t> times_covered(row_count);
    for (const Covering& covering : cover) {
        for (const Row row : covering.rows) ++times_covered[row];
    }
    for (auto covering = cover.rbegin(); covering != cover.rend(); ++covering) {
        if (std::ranges::any_of(covering->rows, [&](Row row) { return times_covered[row] == 1; })) continue;
        for (const Row row : covering->rows) --times_covered[row];
        covering->rows.clear();
    }
    std::erase_if(cover, [](const Covering& covering) { return covering.rows.empty(); });
}

std::vector<Covering> cover_group(const CaseTable& table, Groups& groups, uint16_t group, const Rows& rows) {
    std::vector<Covering> cover;
    RuleFinder finder(table, groups, group, rows);
    while (auto conditions = finder.next()) {
        assign(groups, finder.matches(*conditions).wanted, any_group);
        cover.push_back({{{std::move(*conditions)}}, group, {}});
    }
    assign(groups, rows, group);
    for (Covering& covering : cover) covering.rows = finder.matches(covering.rule.alternatives[0]).wanted;
    drop_needless(cover, groups.size());
    for (Covering& covering : cover) {
        std::erase_if(covering.rows, [&](Row row) { return groups[row] != group; });
        assign(groups, covering.rows, any_group);
    }
    cover_by_id(table, groups, group, rows, cover);
    assign(groups, rows, group);
    return cover;
}

}  // namespace

std::vector<Covering> exact_cover(const CaseTable& table, Groups groups) {
    const auto by_group = rows_by_group(groups);
    const std::vector<std::pair<uint16_t, Rows>> members(by_group.begin(), by_group.end());
    if (members.empty()) return {};
    table.columns();
    // Groups are independent, so two threads share them.
    std::vector<std::vector<Covering>> covers(members.size());
    std::atomic<size_t> next = 0;
    const auto work = [&](Groups own) {
        for (size_t i = next++; i < members.size(); i = next++)
            covers[i] = cover_group(table, own, members[i].first, members[i].second);
    };
    auto helper = std::async(std::launch::async, work, groups);
    work(std::move(groups));
    helper.get();
    std::vector<Covering> cover;
    for (auto& part : covers) std::move(part.begin(), part.end(), std::back_inserter(cover));
    return cover;
}

}  // namespace bcast
