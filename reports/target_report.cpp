#include "reports/target_report.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "reports/markdown.hpp"
#include "reports/rerun.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace bcast {
namespace {

constexpr size_t most_lines = 295;
constexpr size_t lines_a_rule = 3;
constexpr size_t lines_a_finding = 4;
constexpr size_t rules_a_deviation = 6;
constexpr size_t kernels_shown = 10;

size_t line_count(std::string_view text) {
    return std::count(text.begin(), text.end(), '\n');
}

std::string first_screen(const Assessment& assessment) {
    const RunRecord& record = assessment.run.record;
    std::string text =
        fmt::format("# Broadcasting on {}\n\n**{}**\n\n", code(record.target.text()), verdict_text(assessment));
    for (const std::string& remark : remarks(assessment)) text += remark + "\n\n";
    for (const auto& [name, value] : record.description) {
        if (name == fingerprint_entry) continue;
        const bool plain_name = name.find_first_not_of("abcdefghijklmnopqrstuvwxyz ") == std::string::npos;
        text += fmt::format("- {}: {}\n", plain_name ? capitalised(name) : code(name), code(value));
    }
    text += fmt::format("- Suites: {}\n", code(join(names_in(record.suites), ", ")));
    if (!record.filter.empty()) text += fmt::format("- Only where: {}\n", code(record.filter));
    if (record.shard.count > 1) text += fmt::format("- Shard: {} of {}\n", record.shard.number, record.shard.count);
    if (assessment.results.size() == 0) return text;

    text += "\n" + table_head({"Status", "Cases"});
    for (const StatusInfo& each : status_table) {
        const uint64_t count = count_of(assessment.results.counts(), each.status);
        if (count > 0 || each.status == Status::pass) text += table_row({std::string(each.name), grouped(count)});
    }
    return text + table_row({"total", grouped(assessment.results.size())});
}

std::string deviations_section(const Assessment& assessment) {
    const Verdict& verdict = assessment.verdict;
    // With no expected file they would only repeat the findings.
    if (verdict.deviation_count() == 0 || assessment.baseline.file.empty()) return {};
    Groups groups(assessment.results.size());
    for (size_t kind = 0; kind < verdict.deviations.size(); ++kind) {
        for (const Row row : verdict.deviations[kind]) groups[row] = static_cast<uint16_t>(kind + 1);
    }
    const CaseTable& cases = assessment.results.cases();
    std::string text = "\n## Not as expected\n";
    std::array<size_t, 3> seen{};
    for (const Covering& covering : exact_cover(cases, std::move(groups))) {
        const size_t kind = covering.group - 1;
        const DeviationInfo& deviation = info(static_cast<Deviation>(kind));
        if (seen[kind]++ == 0) {
            text += fmt::format("\n**{}: {}.** {} with `bcast bless`.\n\n", capitalised(deviation.noun),
                                counted(verdict.deviations[kind].size(), "case"), deviation.advice);
        }
        if (seen[kind] > rules_a_deviation + 1) continue;
        const Row example = cases.simplest(covering.rows);
        text +=
            seen[kind] > rules_a_deviation
                ? "- and more\n"
                : fmt::format("{}. {} is {}, expected {}.\n", rule_item(covering), code(cases.id(example)),
                              info(assessment.results.status(example)).name, statuses_text(verdict.allowed[example]));
    }
    return text;
}

std::string kernels_section(const ResultTable& results) {
    auto kernels = kernels_in(results);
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

/// How many rules of each finding fit. Every status gets its largest finding first, then the rest take turns.
std::vector<size_t> rules_that_fit(const std::vector<Finding>& findings, size_t lines) {
    struct Claim {
        double weight;
        size_t finding;
    };
    std::vector<Claim> claims;
    for (size_t i = 0; i < findings.size(); ++i) {
        const Status status = findings[i].status;
        const double urgency = is_silently_wrong(status)       ? 30
                               : may_be_chance(status)         ? 10
                               : status == Status::unsupported ? 0.01
                                                               : 1;
        for (const Covering& covering : findings[i].rules) {
            const bool leads = &covering == findings[i].rules.data() && (i == 0 || findings[i - 1].status != status);
            claims.push_back({leads ? 1e18 : urgency * static_cast<double>(covering.rows.size()), i});
        }
    }
    std::stable_sort(claims.begin(), claims.end(),
                     [](const Claim& left, const Claim& right) { return left.weight > right.weight; });
    std::vector<size_t> shown(findings.size());
    for (const Claim& claim : claims) {
        const size_t cost = lines_a_rule + (shown[claim.finding] == 0 ? lines_a_finding : 0);
        if (cost > lines) continue;
        lines -= cost;
        ++shown[claim.finding];
    }
    return shown;
}

std::string findings_section(const Assessment& assessment, const std::vector<Finding>& findings, size_t lines) {
    if (findings.empty()) return {};
    const CaseTable& cases = assessment.results.cases();
    const std::vector<size_t> shown = rules_that_fit(findings, lines - 6);
    Rows examples;
    for (size_t i = 0; i < findings.size(); ++i) {
        for (size_t k = 0; k < shown[i]; ++k) examples.push_back(cases.simplest(findings[i].rules[k].rows));
    }
    const auto rows = read_rows(assessment.run, examples);
    auto example = examples.begin();
    std::string text =
        "\n## Findings\n\nEach rule holds for failing cases only. A case is counted under the first rule that covers "
        "it.\n";
    size_t unshown = 0;
    for (size_t i = 0; i < findings.size(); ++i) {
        const Finding& finding = findings[i];
        size_t rest = finding.count();
        if (shown[i] == 0) {
            unshown += rest;
            continue;
        }
        text += fmt::format("\n### {}: {}\n\n", capitalised(info(finding.status).words), counted(rest, "case"));
        for (size_t k = 0; k < shown[i]; ++k, ++example) {
            const std::string id = cases.id(*example);
            const std::string& detail = rows.at(*example).outcome.detail;
            const std::string rerun =
                rerun_command(assessment.run.record, assessment.expected_option, {&rows.at(*example), 1});
            const std::string_view as_run = cases.as_run_shapes(*example);
            const bool unsteady = !std::has_single_bit(assessment.verdict.allowed[*example]);
            text += fmt::format(
                "{}{}\n  - Smallest: {}{}{}\n{}", rule_item(finding.rules[k]),
                unsteady ? " (known to be unstable)" : "", code(id), as_run.empty() ? "" : ", run as " + code(as_run),
                detail.empty() ? "" : ": " + code(detail), rerun.empty() ? "" : "  - Rerun: " + code(rerun) + "\n");
            rest -= finding.rules[k].rows.size();
        }
        if (rest > 0)
            text += fmt::format("- {} under {}; `bcast explain` prints them all\n", counted(rest, "case"),
                                counted(finding.rules.size() - shown[i], "more rule"));
    }
    if (unshown > 0)
        text += fmt::format("\n{} with other messages are left to `bcast explain`.\n", counted(unshown, "more case"));
    return text;
}

}  // namespace

std::string rule_item(const Covering& covering) {
    return fmt::format("- **{}** where {}", counted(covering.rows.size(), "case"), code(to_text(covering.rule)));
}

std::string target_report(const Assessment& assessment, const std::vector<Finding>& findings, bool has_listing) {
    const char* link = has_listing && assessment.run.record.has_results()
                           ? "\nEvery failing case is in the [full listing](listing.md).\n"
                           : "";
    const std::string head = first_screen(assessment) + link + deviations_section(assessment);
    const std::string tail = kernels_section(assessment.results);
    const size_t used = std::min(line_count(head) + line_count(tail), most_lines - 20);
    return head + findings_section(assessment, findings, most_lines - used) + tail;
}

}  // namespace bcast
