#include "reports/target_report.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "reports/defect_text.hpp"
#include "reports/markdown.hpp"
#include "reports/matrix.hpp"
#include "reports/rerun.hpp"
#include "reports/verdict_text.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace bcast {
namespace {

/// Past so many, a defect that is not silent has only its row in the table.
constexpr size_t most_described = 60;
constexpr size_t most_in_brief = 20;
constexpr size_t kernels_shown = 10;

const DefectChange* gain_of(const Assessment& assessment, const Defect& defect) {
    for (const DefectChange& change : assessment.changes.defects) {
        if (change.kind <= DefectChange::Kind::changed && change.defect.id == defect.id) return &change;
    }
    return nullptr;
}

bool is_described(const Defect& defect, size_t position) {
    return is_silently_wrong(defect.status) || position < most_described;
}

std::string table_section(const Assessment& assessment, bool has_details) {
    const DefectList& list = assessment.explanation.list;
    if (list.defects.empty()) return {};
    std::string text = fmt::format("\n## Defects\n\n{}, the worst first.\n\n{}", defect_counts(list),
                                   table_head({"No.", "Defect", "Result", "Cases"}));
    for (size_t i = 0; i < list.defects.size(); ++i) {
        const Defect& defect = list.defects[i];
        if (!has_details && !is_silently_wrong(defect.status) && i >= most_in_brief) {
            text += fmt::format("\nThe page has {} more, none of them silent.\n", list.defects.size() - i);
            break;
        }
        // With no expected file, all are new.
        const DefectChange* gain = assessment.baseline.file.empty() ? nullptr : gain_of(assessment, defect);
        text += table_row(
            {std::to_string(i + 1),
             (gain != nullptr ? fmt::format("**{}:** ", capitalised(word_for(gain->kind))) : "") +
                 (has_details && is_described(defect, i) ? fmt::format("[{}](#{})", plain(defect.title), defect.id)
                                                         : plain(defect.title) + ", " + code(defect.witness)),
             std::string(info(defect.status).words), grouped(defect.cases)});
    }
    const auto untested = std::ranges::count_if(list.defects, [](const Defect& each) { return !each.tested; });
    if (untested > 0) {
        text += fmt::format("\n{} untested, and grouped from the table of results alone{}.\n",
                            untested == std::ssize(list.defects) ? "The conditions are"
                                                                 : fmt::format("The conditions of {} are", untested),
                            list.limit.empty() ? "" : ": " + plain(list.limit));
    }
    return text;
}

std::string changes_section(const Assessment& assessment) {
    if (assessment.verdict.deviation_count() == 0 || assessment.baseline.file.empty()) return {};
    std::string text = "\n## Not as expected\n\n";
    for (const DefectChange& change : assessment.changes.defects) {
        text += fmt::format("- **{}:** {}. {}, such as {}.\n", capitalised(word_for(change.kind)),
                            plain(change.defect.title), change_extent(change),
                            code(assessment.results.cases().id(change.example)));
    }
    const Rows& passes = assessment.verdict.deviations[static_cast<size_t>(Deviation::unexpected_pass)];
    const auto by_line =
        std::ranges::find_if(passes, [&](Row row) { return assessment.verdict.lines[row] != nullptr; });
    if (by_line != passes.end())
        text += fmt::format("- **Fixed:** cases that a rule of format 1 expects to fail, such as {}.\n",
                            code(assessment.results.cases().id(*by_line)));
    return text + "\nFix what broke. Record the rest with `bcast bless`, once it is understood.\n";
}

std::string details_section(const Assessment& assessment) {
    const DefectList& list = assessment.explanation.list;
    std::string text = list.defects.empty() ? ""
                                            : "\n## Each defect\n\nThe operands are `a`, `b` and so on. An operand is "
                                              "*stretched* on an axis along which it is repeated.\n";
    for (size_t i = 0; i < list.defects.size(); ++i) {
        const Defect& defect = list.defects[i];
        if (!is_described(defect, i)) continue;
        const std::array witness{Result{defect.witness, defect.shown, "", ""}};
        const std::string rerun =
            defect.witness.empty() ? "" : rerun_command(assessment.run.record, assessment.expected_option, witness);
        text += fmt::format("\n### <a id=\"{}\"></a>{}. {}\n\n{}. {}. Id {}.{}\n\n{}{}", defect.id, i + 1,
                            plain(defect.title), result_in_words(defect.status), counted(defect.cases, "case"),
                            code(defect.id), defect.link.empty() ? "" : " " + link(defect.link), defect_items(defect),
                            rerun.empty() ? "" : "- Rerun: " + code(rerun) + "\n");
    }
    if (!list.also_seen.empty())
        text += "\n## Also seen\n\nExperiments met these outside the suites. They do not count for the gate.\n\n";
    for (const Result& each : list.also_seen)
        text +=
            fmt::format("- {}: {}, {}\n", code(each.id), info(each.outcome.status).words, code(each.outcome.detail));
    return text;
}

std::string run_section(const Assessment& assessment, bool has_listing) {
    const RunRecord& record = assessment.run.record;
    std::string text = "\n## The run\n\n";
    for (const auto& [name, value] : record.description) {
        if (is_internal_entry(name)) continue;
        const bool plain_name = name.find_first_not_of("abcdefghijklmnopqrstuvwxyz ") == std::string::npos;
        text += fmt::format("- {}: {}\n", plain_name ? capitalised(name) : code(name), code(value));
    }
    text += fmt::format("- Suites: {}\n", code(join(names_in(record.suites), ", ")));
    if (!record.filter.empty()) text += fmt::format("- Only where: {}\n", code(record.filter));
    if (record.shard.count > 1) text += fmt::format("- Shard: {} of {}\n", record.shard.number, record.shard.count);
    if (assessment.explanation.list.experiments > 0)
        text += fmt::format("- Experiments: {}\n", grouped(assessment.explanation.list.experiments));
    if (assessment.results.size() == 0) return text;

    text += "\n" + table_head({"Status", "Cases"});
    for (const StatusInfo& each : status_table) {
        const uint64_t count = count_of(assessment.results.counts(), each.status);
        if (count > 0 || each.status == Status::pass) text += table_row({std::string(each.name), grouped(count)});
    }
    return text + table_row({"total", grouped(assessment.results.size())}) +
           (has_listing ? "\nEvery failing case is in the [full listing](listing.md).\n" : "");
}

std::string kernels_section(const KernelUses& kernels) {
    if (kernels.empty()) return {};
    const auto size_of = [](const auto& kernel) { return Finding{Status::pass, "", kernel.second}.count(); };
    std::vector<std::pair<size_t, size_t>> by_size;
    for (const auto& kernel : kernels) by_size.emplace_back(size_of(kernel), by_size.size());
    std::sort(by_size.rbegin(), by_size.rend());
    std::string text =
        "\n## Kernels\n\nOf the cases for which the engine names one.\n\n" + table_head({"Kernel", "Cases", "Where"});
    for (size_t i = 0; i < std::min(kernels.size(), kernels_shown); ++i) {
        const auto& [name, rules] = kernels[by_size[i].second];
        std::vector<std::string> shown;
        for (size_t k = 0; k < std::min<size_t>(rules.size(), 3); ++k) shown.push_back(code(to_text(rules[k].rule)));
        if (rules.size() > shown.size()) shown.push_back(counted(rules.size() - shown.size(), "more rule"));
        text += table_row({code(name), grouped(by_size[i].first), join(shown, "; ")});
    }
    if (kernels.size() > kernels_shown)
        text += fmt::format("\nThe `kernel` column of results.csv names {} more.\n", kernels.size() - kernels_shown);
    return text;
}

std::string heading_of(const Assessment& assessment) {
    std::string text = fmt::format("# Broadcasting on {}\n\n**{}**\n", code(assessment.run.record.target.text()),
                                   verdict_text(assessment));
    for (const std::string& remark : remarks(assessment)) text += "\n" + remark + "\n";
    return text;
}

}  // namespace

std::string brief_target_report(const Assessment& assessment) {
    return heading_of(assessment) +
           fmt::format("\nThe [page](../../{}) has more on each defect.\n", page_link(assessment.run.record.target)) +
           table_section(assessment, false) + changes_section(assessment) + run_section(assessment, false);
}

std::string target_report(const Assessment& assessment, const KernelUses& kernels) {
    return heading_of(assessment) + table_section(assessment, true) + changes_section(assessment) +
           details_section(assessment) + run_section(assessment, true) + kernels_section(kernels);
}

}  // namespace bcast
