#include "reports/matrix.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "reports/markdown.hpp"
#include "reports/verdict_text.hpp"
#include "support/text.hpp"

namespace bcast {
namespace {

enum MarkPosition : uint8_t { wrong, crashes, falls_back, partly, none, claimed, full, not_run };

constexpr std::array<Mark, 8> marks{{
    {"🐞", "some answers are silently wrong"},
    {"💥", "no case is wrong by itself, but some crash, hang, damage memory, or fail beside others"},
    {"🐢", "no wrong answer, but some cases fall back to the CPU, or cannot be shown not to"},
    {"🟡", "no wrong answer, but some cases or types are refused, or invalid shapes accepted"},
    {"❌", "not supported"},
    {"❔", "claimed by an imported list, in whole or in part, and not checked"},
    {"✅", "every case was checked and is right"},
    {"–", "not run"},
}};

std::vector<StatusCounts> counts_by_op(const ResultTable& results) {
    std::vector<StatusCounts> counts(op_table().size());
    for (Row row = 0; row < results.size(); ++row)
        ++counts[position_of(results.cases().op(row))][static_cast<size_t>(results.status(row))];
    return counts;
}

}  // namespace

std::span<const Mark> mark_table() {
    return marks;
}

const Mark& mark_for(const StatusCounts& counts) {
    const auto any = [&](auto test) {
        return std::any_of(status_table.begin(), status_table.end(), [&](const StatusInfo& each) {
            return count_of(counts, each.status) > 0 && test(each.status);
        });
    };
    if (any(is_silently_wrong)) return marks[wrong];
    if (any(may_be_chance)) return marks[crashes];
    if (count_of(counts, Status::fallback) + count_of(counts, Status::unproved) > 0) return marks[falls_back];
    if (count_of(counts, Status::claimed) > 0) return marks[claimed];
    if (count_of(counts, Status::pass) == 0) return marks[any(is_failure) ? none : not_run];
    return marks[any(is_failure) || count_of(counts, Status::skipped) > 0 ? partly : full];
}

std::string matrix_markdown(const std::vector<TargetResults>& targets) {
    std::vector<std::string> titles{"Op"};
    std::vector<std::vector<StatusCounts>> counts;
    for (const TargetResults& target : targets) {
        const TargetName& name = target.record.target;
        titles.push_back(fmt::format("[{} {}]({}/report.md)", name.build(), name.device, name.text()));
        counts.push_back(counts_by_op(target.results));
    }
    std::string text = table_head(titles);
    for (const Op& op : op_table()) {
        std::vector<std::string> cells{code(op.name)};
        bool ran = false;
        for (size_t i = 0; i < targets.size(); ++i) {
            const Mark& mark = mark_for(counts[i][position_of(op)]);
            ran = ran || &mark != &marks[not_run];
            cells.push_back(&mark == &marks[not_run] ? std::string(mark.symbol)
                                                     : fmt::format("[{}]({}/ops.md#{})", mark.symbol,
                                                                   targets[i].record.target.text(), op.name));
        }
        if (ran) text += table_row(cells);
    }
    text += "\n";
    for (const Mark& mark : marks) text += fmt::format("- {} {}\n", mark.symbol, mark.meaning);
    return text;
}

std::vector<std::vector<OpDefect>> defects_by_op(const TargetResults& target) {
    const CaseTable& cases = target.results.cases();
    std::map<std::pair<size_t, DefectNumber>, Rows> shares;
    for (Row row = 0; row < cases.size(); ++row) {
        if (const DefectNumber number = target.explanation.defect_of[row]; number != no_defect)
            shares[{position_of(cases.op(row)), number}].push_back(row);
    }
    std::vector<std::vector<OpDefect>> by_op(op_table().size());
    for (const auto& [key, rows] : shares)
        by_op[key.first].push_back({&target.explanation.list.defects[key.second], rows.size(), cases.simplest(rows)});
    return by_op;
}

std::string ops_markdown(const TargetResults& target) {
    const auto counts = counts_by_op(target.results);
    const auto defects = defects_by_op(target);
    std::string text =
        fmt::format("# {} by op\n\nThe defects of each op. Each is described in the [report](report.md).\n",
                    code(target.record.target.text()));
    for (const Op& op : op_table()) {
        const Mark& mark = mark_for(counts[position_of(op)]);
        if (&mark == &marks[not_run]) continue;
        text += fmt::format("\n## {}\n\n{} {}\n", op.name, mark.symbol, counts_text(counts[position_of(op)]));
        if (!defects[position_of(op)].empty()) text += "\n";
        for (const auto& [defect, count, example] : defects[position_of(op)]) {
            text += fmt::format("- [{}](report.md#{}): {} {}, such as {}\n", plain(defect->title), defect->id,
                                grouped(count), info(defect->status).name, code(target.results.cases().id(example)));
        }
    }
    return text;
}

}  // namespace bcast
