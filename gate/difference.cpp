#include "gate/difference.hpp"

#include <algorithm>

#include "rules/row_index.hpp"
#include "semantics/well_formed.hpp"

namespace bcast {
namespace {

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

Difference difference(const ExplainedResults& older, const ExplainedResults& newer) {
    Difference result;
    const RowIndex index(older.results.cases());
    std::vector<uint64_t> sizes;
    for (const Defect& defect : older.explanation.list.defects) sizes.push_back(defect.cases);
    ChangeTally tally(older.explanation.list.defects, sizes, newer.explanation.list.defects);
    std::map<std::pair<std::string_view, std::string_view>, KernelMove> moves;
    for (Row row = 0, likely = 0; row < newer.results.size(); ++row) {
        const ResultTable::Kind& after = newer.results.kind(row);
        if (after.status == Status::skipped) continue;
        const std::string id = newer.results.cases().id(row);
        const auto old_row = index.find(id, likely);
        if (old_row) likely = *old_row + 1;
        const ResultTable::Kind* before = old_row ? &older.results.kind(*old_row) : nullptr;
        if (after.status == Status::not_applicable || (before != nullptr && before->status == Status::not_applicable)) {
            ++result.not_applicable;
        } else if (before == nullptr || before->status == Status::skipped) {
            ++result.only_new;
            result.only_new_failing += is_checked(after.status) && is_failure(after.status) ? 1 : 0;
        } else {
            ++result.compared;
            const Shift shift = shift_between({before->status, before->cause}, {after.status, after.cause});
            tally.add(row, shift, before->status, older.explanation.defect_of[*old_row], after.status,
                      newer.explanation.defect_of[row]);
            if (shift == Shift::none && before->kernel != after.kernel && !before->kernel.empty() &&
                !after.kernel.empty())
                ++moves.try_emplace({before->kernel, after.kernel}, KernelMove{before->kernel, after.kernel, 0, id})
                      .first->second.cases;
        }
    }
    result.changes = tally.finish();
    for (const DefectChange& change : result.changes.defects)
        result.examples.push_back(newer.results.cases().id(change.example));
    for (auto& [kernels, move] : moves) result.moves.push_back(std::move(move));
    std::ranges::stable_sort(result.moves,
                             [](const KernelMove& left, const KernelMove& right) { return left.cases > right.cases; });
    result.only_old = count_not_run_again(older.results, newer.results);
    return result;
}

}  // namespace bcast
