#include "reports/matrix.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "reports/assessment.hpp"
#include "reports/markdown.hpp"
#include "support/text.hpp"

namespace bcast {
namespace {

constexpr size_t rules_an_op = 8;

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

std::vector<std::vector<OpFinding>> findings_by_op(const TargetResults& target, size_t most) {
    const CaseTable& cases = target.results.cases();
    std::vector<std::vector<OpFinding>> by_op(op_table().size());
    for (const Finding& finding : target.findings) {
        for (const Covering& covering : finding.rules) {
            std::map<size_t, Rows> rows;
            for (const Row row : covering.rows) rows[position_of(cases.op(row))].push_back(row);
            for (const auto& [op, share] : rows)
                by_op[op].push_back({finding.status, &covering.rule, share.size(), cases.simplest(share)});
        }
    }
    for (auto& findings : by_op) {
        std::stable_sort(findings.begin(), findings.end(), [](const OpFinding& left, const OpFinding& right) {
            return left.status != right.status ? left.status < right.status : left.count > right.count;
        });
        // Every status gets a turn before any gets another.
        std::map<Status, size_t> turns;
        size_t most_turns = most;
        const auto kept_with = [&](size_t limit) {
            turns.clear();
            return std::count_if(findings.begin(), findings.end(),
                                 [&](const OpFinding& each) { return turns[each.status]++ < limit; });
        };
        while (most_turns > 1 && static_cast<size_t>(kept_with(most_turns)) > most) --most_turns;
        turns.clear();
        std::vector<OpFinding> kept;
        std::copy_if(findings.begin(), findings.end(), std::back_inserter(kept),
                     [&](const OpFinding& each) { return turns[each.status]++ < most_turns; });
        findings = std::move(kept);
    }
    return by_op;
}

std::string ops_markdown(const TargetResults& target) {
    const auto counts = counts_by_op(target.results);
    const auto findings = findings_by_op(target, rules_an_op);
    std::string text = fmt::format("# {} by op\n\nThe largest findings of each op. See also the [report](report.md).\n",
                                   code(target.record.target.text()));
    for (const Op& op : op_table()) {
        const Mark& mark = mark_for(counts[position_of(op)]);
        if (&mark == &marks[not_run]) continue;
        text += fmt::format("\n## {}\n\n{} {}\n", op.name, mark.symbol, counts_text(counts[position_of(op)]));
        if (!findings[position_of(op)].empty()) text += "\n";
        for (const OpFinding& finding : findings[position_of(op)]) {
            text += fmt::format("- {} {} where {}, such as {}\n", grouped(finding.count), info(finding.status).name,
                                code(to_text(*finding.rule)), code(target.results.cases().id(finding.example)));
        }
    }
    return text;
}

}  // namespace bcast
