#include "defects/findings.hpp"

#include <algorithm>

namespace bcast {
namespace {

template <class GroupOfKind>
std::vector<std::vector<Covering>> cover_by_kind(const ResultTable& results, GroupOfKind group_of) {
    Groups by_kind;
    for (const ResultTable::Kind& kind : results.kinds()) by_kind.push_back(group_of(kind));
    Groups groups(results.size());
    for (Row row = 0; row < results.size(); ++row) groups[row] = by_kind[results.kind_number(row)];
    std::vector<std::vector<Covering>> covers;
    for (Covering& covering : exact_cover(results.cases(), std::move(groups))) {
        if (covers.empty() || covers.back().back().group != covering.group) covers.emplace_back();
        covers.back().push_back(std::move(covering));
    }
    return covers;
}

}  // namespace

size_t Finding::count() const {
    size_t total = 0;
    for (const Covering& covering : rules) total += covering.rows.size();
    return total;
}

std::vector<Finding> findings_in(const ResultTable& results) {
    GroupNumbers numbers;
    const auto group_of = [&](const ResultTable::Kind& kind) -> uint16_t {
        if (is_left_out(kind.status)) return any_group;
        return is_failure(kind.status) ? numbers.number_of(std::string(info(kind.status).name) + kind.message) : 0;
    };
    std::vector<Finding> findings;
    for (auto& rules : cover_by_kind(results, group_of)) {
        const ResultTable::Kind& kind = results.kind(rules.front().rows.front());
        findings.push_back({kind.status, kind.message, std::move(rules)});
    }
    std::ranges::stable_sort(findings, [](const Finding& left, const Finding& right) {
        return left.status != right.status ? left.status < right.status : left.count() > right.count();
    });
    return findings;
}

KernelUses kernels_in(const ResultTable& results) {
    if (std::ranges::all_of(results.kinds(), [](const auto& kind) { return kind.kernel.empty(); })) return {};
    GroupNumbers numbers;
    const auto group_of = [&](const ResultTable::Kind& kind) {
        return kind.kernel.empty() ? any_group : numbers.number_of(kind.kernel);
    };
    KernelUses kernels;
    for (auto& rules : cover_by_kind(results, group_of)) {
        const std::string& name = numbers.label(rules.front().group);
        kernels.emplace_back(name, std::move(rules));
    }
    return kernels;
}

}  // namespace bcast
