#pragma once

#include "workflows/run.hpp"

namespace bcast {

struct HuntOptions {
    double seconds = 0;
    uint64_t seed = 0;
    RunOptions run;
};

/// Runs drawn cases that `baseline` has no record of until the time is up, and writes their results in `folder`.
FinishedRun hunt(const Target& target, const Baseline& baseline, const HuntOptions& options, const Path& folder,
                 const std::string& command);

/// Leaves of an assessment's changes only the defects that the expected file lacks, and of its deviations only theirs.
/// Returns how many failures were of known defects, though outside their conditions.
uint64_t keep_new_defects(Assessment& assessment);

/// The counts, and each new defect with its witness.
std::string hunt_summary(const Assessment& assessment, uint64_t strays);

}  // namespace bcast
