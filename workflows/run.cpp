#include "workflows/run.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <future>

#include "defects/defects_file.hpp"
#include "reports/defect_text.hpp"
#include "reports/junit.hpp"
#include "reports/listing.hpp"
#include "reports/target_report.hpp"
#include "reports/verdict_text.hpp"
#include "support/error.hpp"
#include "support/hash.hpp"
#include "support/text.hpp"
#include "workflows/stored_defects.hpp"

namespace bcast {

RunRecord record_for(const Target& target, const Selection& selection) {
    RunRecord record{target.name};
    record.min_rank = target.min_rank;
    if (target.adapter) record.adapter_options = target.adapter->as_typed;
    for (const Suite& suite : selection.suites) record.suites.push_back({suite.name, suite.source, suite.edition});
    if (selection.filter) record.filter = to_text(*selection.filter);
    if (selection.op != nullptr) record.filter = fmt::format("op is {}", selection.op->name);
    record.shard = selection.shard;
    if (selection.shard.count > 1) {
        Selection whole = selection;
        whole.shard = {};
        CaseStream stream(whole, target.min_rank);
        while (const auto selected = stream.next())
            record.selection_hash = mix(record.selection_hash, hash_text(selected->id));
        record.selection_hash >>= 12U;  // So that any JSON reader holds it exactly.
    }
    return record;
}

Target target_of(const StoredRun& run, const Installation& installation) {
    const RunRecord& record = run.record;
    // Results may come from anyone, so the program that they name is not run unasked.
    if (!record.adapter_options.empty() && installation.adapted.empty())
        throw InputError(fmt::format("{} comes from an adapter; add {}", run.folder.string(),
                                     one_line(trim(record.adapter_options), 2000)));
    return installation.target(record.target.text());
}

FinishedRun run_supervised(const Target& target, RunRecord record, const RunOptions& options, const Path& folder,
                           const std::string& command, const std::function<bool(Supervisor&, RunWriter&)>& work) {
    record.command = command;
    record.rerun_options = options.as_typed;
    std::optional<Supervisor> supervisor;
    try {
        record.description = supervisor.emplace(target, options).description();
    } catch (const Unavailable& error) {
        record.reason = error.what();
    } catch (const WorkerError&) {
        const RunWriter disowns_earlier_reports(folder, record);
        throw;
    }
    auto writer = std::make_unique<RunWriter>(folder, record);
    const bool complete = supervisor && work(*supervisor, *writer);
    StoredRun run = !supervisor ? writer->finish(RunState::unavailable, record.reason)
                    : complete  ? writer->finish(RunState::complete)
                                : writer->finish(RunState::partial, "it was interrupted");
    return {std::move(writer), std::move(run)};
}

FinishedRun run_target(const Target& target, const Selection& selection, const RunOptions& options, const Path& folder,
                       const std::string& command, const std::function<void()>& on_result) {
    const auto run_selection = [&](Supervisor& supervisor, RunWriter& writer) {
        return supervisor.run(selection, [&](const Result& result) {
            writer.add(result);
            if (on_result) on_result();
        });
    };
    return run_supervised(target, record_for(target, selection), options, folder, command, run_selection);
}

SuiteHasCase suite_membership(const Path& suites) {
    auto known = std::make_shared<std::map<std::pair<std::string, const Op*>, std::vector<uint64_t>>>();
    return [known, suites](const std::string& name, const Op& op, const std::string& id) {
        const auto [entry, added] = known->try_emplace({name, &op});
        std::vector<uint64_t>& hashes = entry->second;
        if (added && exists(suites / (name + ".toml"))) {
            const Selection selection{{load_suite(name, suites)}, {}, {}, &op};
            for (CaseStream stream(selection); const auto selected = stream.next();)
                hashes.push_back(hash_text(selected->id));
            std::ranges::sort(hashes);
        }
        return std::ranges::binary_search(hashes, hash_text(id));
    };
}

std::string expected_option(const Baseline& baseline, const Installation& installation) {
    const bool is_default = baseline.folder.empty() || weakly_canonical(baseline.folder) == installation.expected();
    return is_default ? "" : " --expected " + shell_word(baseline.folder.string());
}

Assessment assess(const StoredRun& run, const ResultTable& results, Baseline baseline,
                  const Installation& installation) {
    for (const SuiteReference& suite : run.record.suites) {
        adopt_former_section(baseline.expected, suite.name, former_suite_name(suite.source), suite.edition);
        const auto section = baseline.expected.sections.find(suite.name);
        if (section == baseline.expected.sections.end() || !section->second.is_outdated(suite.edition)) continue;
        std::erase_if(section->second.expectations, std::mem_fn(&Expectation::is_general));
        baseline.outdated.push_back(suite.name);
    }
    const std::string option = expected_option(baseline, installation);
    // The gate does not judge imported results.
    const bool is_imported = run.record.state == RunState::imported;
    Assessment assessment{run, results, is_imported ? Baseline() : std::move(baseline), option};
    assessment.verdict = gate(results, assessment.baseline, suite_membership(installation.suites()));
    if (is_imported) assessment.verdict.deviations = {};
    return assessment;
}

void seek_defects(Assessment& assessment, EngineAtHand engine, const DefectList& stored) {
    const Verdict& verdict = assessment.verdict;
    const RunState state = assessment.run.record.state;
    if (state == RunState::imported) {
        engine = {nullptr, {}, "the results are imported"};
    } else if (state == RunState::partial) {
        engine = {nullptr, {}, "the run did not finish"};
    } else if (!engine.options.worker.wrap.empty()) {
        engine = {nullptr, {}, "experiments take too long under --wrap"};
    } else if (engine.target != nullptr && verdict.deviation_count() == 0 &&
               assessment.baseline.expected.record.empty() && !assessment.baseline.expected.sections.empty()) {
        engine = {nullptr, {}, "an expected file of format 1 accounts for the failures; bless it to find its defects"};
    }
    assessment.explanation =
        explain_stored(std::array{&assessment.run}, assessment.results, verdict.known, stored, engine);
    if (verdict.deviation_count() > 0)
        assessment.changes = changes_in(assessment.results, assessment.baseline, verdict, assessment.explanation);
}

void write_column_of_defects(const Assessment& assessment) {
    const Explanation& explanation = assessment.explanation;
    const auto defect_of = [&](Row row) {
        const DefectNumber number = explanation.defect_of[row];
        return number == no_defect ? std::string_view() : std::string_view(explanation.list.defects[number].id);
    };
    for (Row row = 0; row < assessment.results.size(); ++row) {
        if (assessment.results.kind(row).defect != defect_of(row))
            return write_defect_column(assessment.run, defect_of);
    }
}

void write_report_files(const Assessment& assessment, const std::function<void()>& before_the_last) {
    const StoredRun& run = assessment.run;
    if (run.record.has_results()) write_listing(run.folder / "listing.md", run.record, assessment.results);
    if (run.record.state != RunState::imported) write_file(run.folder / "junit.xml", junit_xml(assessment));
    const std::string report = target_report(assessment, kernels_in(assessment.results));
    if (before_the_last) before_the_last();
    if (run.record.has_results()) write_defects(run.folder, assessment.explanation.list);
    write_file(run.folder / "report.md", report);
}

void write_reports(const Assessment& assessment) {
    auto column = std::async(std::launch::async, [&] { write_column_of_defects(assessment); });
    write_report_files(assessment, [&] { column.get(); });
}

std::string summary_text(const Assessment& assessment, const Path& folder_to_bless) {
    std::string text = fmt::format("{}: {}\n{}\n", assessment.run.record.target.text(),
                                   counts_text(assessment.results.counts()), verdict_text(assessment));
    for (const std::string& remark : remarks(assessment)) text += remark + "\n";
    constexpr size_t changes_shown = 12;
    const DefectList& list = assessment.explanation.list;
    const std::string changes = change_counts(assessment.changes);
    if (!list.defects.empty() || !changes.empty())
        text += defect_counts(list) + (changes.empty() ? ".\n" : "; " + changes + ":\n") +
                change_lines(assessment.changes, changes_shown);
    return text + deviations_text(assessment, folder_to_bless);
}

}  // namespace bcast
