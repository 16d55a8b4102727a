#pragma once

#include "gate/assessment.hpp"
#include "runners/supervisor/supervisor.hpp"
#include "workflows/installation.hpp"

namespace bcast {

/// What run.json says of a selection before anything has run.
/// The target that a run came from. Throws InputError if it is not here.
Target target_of(const StoredRun& run, const Installation& installation);

RunRecord record_for(const Target& target, const Selection& selection);

/// Opens a target and its folder, and has `work` fill that. `work` returns false if it was interrupted.
FinishedRun run_supervised(const Target& target, RunRecord record, const RunOptions& options, const Path& folder,
                           const std::string& command, const std::function<bool(Supervisor&, RunWriter&)>& work);

/// Runs a selection and writes its results in `folder`. A target that cannot run here gives a run with no results.
FinishedRun run_target(const Target& target, const Selection& selection, const RunOptions& options, const Path& folder,
                       const std::string& command, const std::function<void()>& on_result = {});

/// Knows the cases of the suites in a folder.
SuiteHasCase suite_membership(const Path& suites);

/// " --expected DIR", or nothing for the default folder.
std::string expected_option(const Baseline& baseline, const Installation& installation);

Assessment assess(const StoredRun& run, const ResultTable& results, Baseline baseline,
                  const Installation& installation);

/// Finds the defects behind an assessment's failures. `stored` is what was found of them before.
void seek_defects(Assessment& assessment, EngineAtHand engine, const DefectList& stored = {});

/// Writes defects.json, report.md, listing.md and junit.xml beside the results, and their column of defects.
void write_reports(const Assessment& assessment);

/// The two halves of that.
void write_column_of_defects(const Assessment& assessment);
void write_report_files(const Assessment& assessment, const std::function<void()>& before_the_last = {});

/// The counts, the verdict and what to do next, for a terminal or a log.
std::string summary_text(const Assessment& assessment, const Path& folder_to_bless);

}  // namespace bcast
