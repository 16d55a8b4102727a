#include "workflows/run.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <future>

#include "reports/junit.hpp"
#include "reports/listing.hpp"
#include "reports/target_report.hpp"
#include "support/hash.hpp"
#include "support/text.hpp"

namespace bcast {

RunRecord record_for(const Target& target, const Selection& selection) {
    RunRecord record{target.name};
    record.min_rank = target.min_rank;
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

FinishedRun run_target(const Target& target, const Selection& selection, const RunOptions& options, const Path& folder,
                       const std::string& command, const std::function<void()>& on_result) {
    RunRecord record = record_for(target, selection);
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
    const bool complete = supervisor && supervisor->run(selection, [&](const Result& result) {
        writer->add(result);
        if (on_result) on_result();
    });
    StoredRun run = !supervisor ? writer->finish(RunState::unavailable, record.reason)
                    : complete  ? writer->finish(RunState::complete)
                                : writer->finish(RunState::partial, "it was interrupted");
    return {std::move(writer), std::move(run)};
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
            std::sort(hashes.begin(), hashes.end());
        }
        return std::binary_search(hashes.begin(), hashes.end(), hash_text(id));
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
    Assessment assessment{run, results, std::move(baseline), {}, option};
    if (run.record.state == RunState::imported) {
        assessment.verdict.allowed.assign(results.size(), only(Status::pass));
    } else {
        assessment.verdict = gate(results, assessment.baseline.expected, suite_membership(installation.suites()));
    }
    return assessment;
}

std::vector<Finding> write_reports(const Assessment& assessment) {
    const Path& folder = assessment.run.folder;
    auto lists = std::async(std::launch::async, [&] {
        if (assessment.run.record.has_results())
            write_listing(folder / "listing.md", assessment.run.record, assessment.results);
        if (assessment.run.record.state != RunState::imported) write_file(folder / "junit.xml", junit_xml(assessment));
    });
    std::vector<Finding> findings = findings_in(assessment.results);
    const std::string report = target_report(assessment, findings);
    lists.get();
    write_file(folder / "report.md", report);
    return findings;
}

std::string summary_text(const Assessment& assessment, const Path& folder_to_bless) {
    std::string text = fmt::format("{}: {}\n{}\n", assessment.run.record.target.text(),
                                   counts_text(assessment.results.counts()), verdict_text(assessment));
    for (const std::string& remark : remarks(assessment)) text += remark + "\n";
    return text + deviations_text(assessment, folder_to_bless);
}

}  // namespace bcast
