#pragma once

#include "reports/scan_report.hpp"
#include "workflows/run.hpp"

namespace bcast {

/// Each case once, in the order of the nodes.
std::vector<std::string> distinct_ids(const ModelCases& model);

/// Runs a model's cases on one target, and writes the results in `folder`. Throws Interrupted.
ScannedTarget scan_target(const Target& target, const ModelCases& model, const RunOptions& options,
                          const Baseline& baseline, std::string_view expected_option, const Path& folder,
                          const std::string& command);

/// Any failure counts, known or not, since it affects the model.
ExitStatus exit_status(const ScannedTarget& target);

}  // namespace bcast
