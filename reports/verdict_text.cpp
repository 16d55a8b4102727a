#include "reports/verdict_text.hpp"

#include <fmt/core.h>

#include "reports/markdown.hpp"
#include "reports/rerun.hpp"
#include "support/text.hpp"

namespace bcast {
namespace {

constexpr size_t cases_shown = 5;

constexpr std::array<DeviationInfo, 3> deviations{{
    {"new failure", "Fix the engine; or, once the failure is understood, record it"},
    {"changed failure", "These fail in another way than before. Once that is understood, record it"},
    {"unexpected pass", "These are fixed. Record that, so that they stay fixed"},
}};

std::string tally(const Verdict& verdict, size_t kind) {
    return replace_all(counted(verdict.deviations[kind].size(), deviations[kind].noun), "passs", "passes");
}

}  // namespace

const DeviationInfo& info(Deviation deviation) {
    return deviations[static_cast<size_t>(deviation)];
}

std::string verdict_text(const Assessment& assessment) {
    const RunRecord& record = assessment.run.record;
    if (record.state == RunState::imported) return "Imported results, which the gate does not judge.";
    if (record.state == RunState::unavailable) return "Skipped: the target cannot run here.";
    std::vector<std::string> parts;
    for (size_t kind = 0; kind < deviations.size(); ++kind) {
        if (!assessment.verdict.deviations[kind].empty()) parts.push_back(tally(assessment.verdict, kind));
    }
    const ExitStatus status = exit_status(assessment);
    if (status == ExitStatus::interrupted)
        return "Partial results, so no verdict." + (parts.empty() ? "" : " So far: " + join(parts, ", ") + ".");
    if (status == ExitStatus::not_as_expected) return "Gate failed: " + join(parts, ", ") + ".";
    if (status == ExitStatus::cannot_run)
        return "Skipped: nothing was checked, since every case is unsupported, skipped or not applicable here.";
    const uint64_t known = assessment.results.checked() - count_of(assessment.results.counts(), Status::pass);
    return known == 0 ? "Gate passed, with no failure."
                      : fmt::format("Gate passed, with {}.", counted(known, "known failure"));
}

std::vector<std::string> remarks(const Assessment& assessment) {
    const RunRecord& record = assessment.run.record;
    const Baseline& baseline = assessment.baseline;
    std::vector<std::string> notes;
    if (!record.reason.empty()) notes.push_back("Reason: " + code(record.reason));
    if (!record.has_results() || record.state == RunState::imported) return notes;
    if (baseline.file.empty())
        notes.emplace_back("There is no expected file for this target or an earlier release, so every failure is new.");
    if (baseline.borrowed)
        notes.push_back(
            fmt::format("This target has no expected file, so it is held to the nearest earlier release's, {}.",
                        code(baseline.file)));
    for (const std::string& suite : baseline.outdated) {
        notes.push_back(
            fmt::format("The suite {} has changed since it was blessed, so its rules could hide new "
                        "failures and are set aside. Review the failures, and bless it again.",
                        code(suite)));
    }
    if (const uint64_t skipped = count_of(assessment.results.counts(), Status::skipped))
        notes.push_back(counted(skipped, "case") + " did not run for lack of memory.");
    if (assessment.verdict.by_condition > 0)
        notes.push_back(fmt::format("Known defects account for {} that had never been recorded.",
                                    counted(assessment.verdict.by_condition, "failure")));
    if (assessment.verdict.unsteady > 0)
        notes.push_back(counted(assessment.verdict.unsteady, "case") +
                        " known to be unstable may have any of several outcomes.");
    const auto& unused = assessment.verdict.unused;
    for (size_t i = 0; record.is_whole() && i < std::min(unused.size(), cases_shown); ++i) {
        notes.push_back(fmt::format("The rule at {} matches nothing: {}",
                                    code(fmt::format("{}:{}", baseline.file, unused[i]->line)),
                                    code(to_text(unused[i]->rule))));
    }
    if (record.is_whole() && unused.size() > cases_shown)
        notes.push_back(counted(unused.size() - cases_shown, "more rule") + " match nothing.");
    return notes;
}

std::string counts_text(const StatusCounts& counts) {
    std::vector<std::string> parts;
    for (const StatusInfo& each : status_table) {
        const uint64_t count = count_of(counts, each.status);
        if (count > 0)
            parts.insert(each.status == Status::pass ? parts.begin() : parts.end(),
                         fmt::format("{} {}", grouped(count), each.name));
    }
    return parts.empty() ? "no results" : join(parts, ", ");
}

std::string expectation_text(const Assessment& assessment, Row row) {
    std::string statuses = statuses_text(assessment.verdict.allowed[row]);
    if (!allows(assessment.verdict.allowed[row], assessment.results.status(row))) return statuses;
    return fmt::format("{} for another cause ({})", statuses, one_line(assessment.verdict.expected_cause(row), 80));
}

std::string deviations_text(const Assessment& assessment, const Path& folder_to_bless) {
    std::string text;
    for (size_t kind = 0; kind < deviations.size(); ++kind) {
        const Rows& all = assessment.verdict.deviations[kind];
        if (all.empty()) continue;
        text += tally(assessment.verdict, kind) + ":\n";
        const Rows shown(all.begin(), all.begin() + static_cast<ptrdiff_t>(std::min(all.size(), cases_shown)));
        std::vector<Result> results;
        for (auto& [row, result] : read_rows(assessment.run, shown)) {
            const std::string& detail = result.outcome.detail;
            text += fmt::format("  {}  {}, expected {}{}{}\n", result.id, info(result.outcome.status).name,
                                expectation_text(assessment, row), detail.empty() ? "" : ": ", one_line(detail, 200));
            results.push_back(std::move(result));
        }
        if (all.size() > shown.size()) text += fmt::format("  and {} more\n", grouped(all.size() - shown.size()));
        text += fmt::format("  Rerun: {}\n  {}: bcast bless {}{}\n",
                            rerun_command(assessment.run.record, assessment.expected_option, results),
                            deviations[kind].advice, shell_word(folder_to_bless.string()),
                            assessment.run.record.adapter_options + assessment.expected_option);
    }
    return text;
}

}  // namespace bcast
