#include "reports/matrix.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "reports/markdown.hpp"
#include "reports/verdict_text.hpp"
#include "support/text.hpp"

namespace bcast {
namespace {

enum MarkPosition : uint8_t { wrong, crashes, falls_back, partly, none, claimed, full, few, not_run };

constexpr std::array<Mark, 9> marks{{
    {"🐞", "some answers are silently wrong"},
    {"💥", "no case is wrong by itself, but some crash, hang, damage memory, or fail beside others"},
    {"🐢", "no wrong answer, but some cases fall back to the CPU, or cannot be shown not to"},
    {"🟡", "no wrong answer, but some cases or types are refused, or invalid shapes accepted"},
    {"❌", "not supported"},
    {"❔", "claimed by an imported list, in whole or in part, and not checked"},
    {"✅", "every case was checked and is right"},
    {"☑️", "right, on the few cases that it ran"},
    {"–", "not run"},
}};

std::vector<StatusCounts> counts_by_op(const ResultTable& results) {
    std::vector<StatusCounts> counts(op_table().size());
    for (Row row = 0; row < results.size(); ++row)
        ++counts[position_of(results.cases().op(row))][static_cast<size_t>(results.status(row))];
    return counts;
}

/// One defect's share of one op.
struct OpDefect {
    const Defect* defect;
    size_t count;
    Row example;
};

/// For each op, the worst first.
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

}  // namespace

std::span<const Mark> mark_table() {
    return marks;
}

const Mark& mark_for(const StatusCounts& counts) {
    const auto any = [&](auto test) {
        return std::ranges::any_of(status_table, [&](const StatusInfo& each) {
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

bool Cell::has_run() const {
    return mark != &marks[not_run];
}

std::string Cell::symbol() const {
    return std::string(mark->symbol).append(ran_few ? few_cases.symbol : "");
}

uint64_t cases_run(const StatusCounts& counts) {
    uint64_t count = 0;
    for (const StatusInfo& each : status_table) count += is_left_out(each.status) ? 0 : count_of(counts, each.status);
    return count;
}

std::vector<std::vector<Cell>> matrix_of(const std::vector<TargetResults>& targets) {
    constexpr uint64_t few_is_one_in = 5;
    std::vector<std::vector<Cell>> matrix;
    std::vector<uint64_t> most(op_table().size());
    for (const TargetResults& target : targets) {
        std::vector<Cell>& cells = matrix.emplace_back();
        for (const StatusCounts& counts : counts_by_op(target.results)) {
            most[cells.size()] = std::max(most[cells.size()], cases_run(counts));
            cells.push_back({&mark_for(counts), counts, false});
        }
    }
    for (std::vector<Cell>& cells : matrix) {
        for (size_t op = 0; op < cells.size(); ++op) {
            Cell& cell = cells[op];
            cell.ran_few = cell.has_run() && cases_run(cell.counts) * few_is_one_in < most[op];
            if (cell.ran_few && cell.mark == &marks[full]) cell.mark = &marks[few];
        }
    }
    return matrix;
}

std::string page_link(const TargetName& target, std::string_view op) {
    return fmt::format("index.html#target={}{}{}", replace_all(target.text(), "+", "%2B"),
                       op.empty() ? "" : "&op=", op);
}

std::string matrix_markdown(const std::vector<TargetResults>& targets, bool links_to_page) {
    const auto matrix = matrix_of(targets);
    std::vector<std::string> titles{"Op"};
    std::vector<std::string> sizes{"Cases run"};
    for (const TargetResults& target : targets) {
        const TargetName& name = target.record.target;
        titles.push_back(fmt::format("[{} {}]({}/report.md)", name.build(), name.device, name.text()));
        sizes.push_back(grouped(cases_run(target.results.counts())));
    }
    std::string text = table_head(titles) + table_row(sizes);
    for (const Op& op : op_table()) {
        std::vector<std::string> cells{code(op.name)};
        bool ran = false;
        for (size_t i = 0; i < targets.size(); ++i) {
            const Cell& cell = matrix[i][position_of(op)];
            const TargetName& name = targets[i].record.target;
            const std::string address =
                links_to_page ? page_link(name, op.name) : fmt::format("{}/ops.md#{}", name.text(), op.name);
            ran = ran || cell.has_run();
            cells.push_back(cell.has_run() ? fmt::format("[{}]({})", cell.symbol(), address) : cell.symbol());
        }
        if (ran) text += table_row(cells);
    }
    text += "\n";
    for (const Mark& mark : marks) text += fmt::format("- {} {}\n", mark.symbol, mark.meaning);
    return text + fmt::format("- {} {}\n", few_cases.symbol, few_cases.meaning);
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
