#pragma once

#include "workflows/run.hpp"

namespace bcast {

struct SurveyOptions {
    std::vector<Target> targets;
    std::vector<std::string> suites;  ///< If empty, all that suit a target, the most valuable first.
    Seconds time;
    Path out;
    Path expected;
    RunOptions run;
    std::string command;
};

struct SurveyResult {
    std::string report;
    Path archive;
    std::vector<ExitStatus> statuses;  ///< Of the runs that gave a verdict.
};

/// Does in one visit all that needs a machine's devices: runs suites, times them against the bare loop, confirms and
/// repeats the failures, and packs the results. `say` gets a line after each step.
SurveyResult survey(const SurveyOptions& options, const Installation& installation,
                    const std::function<void(const std::string&)>& say);

}  // namespace bcast
