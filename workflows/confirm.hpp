#pragma once

#include "runners/supervisor/supervisor.hpp"
#include "store/results_file.hpp"
#include "workflows/installation.hpp"

namespace bcast {

using Deadline = std::chrono::steady_clock::time_point;

struct Confirmation {
    enum class Verdict : uint8_t {
        confirmed,  ///< A program with nothing from bcast shows it.
        repeated,   ///< It needs several nets, and a fresh worker shows it again.
        unconfirmed,
        not_tried
    };

    Verdict verdict = Verdict::not_tried;
    Result result;
    std::string evidence = "there was no time left";

    std::string text(const TargetName& target) const;
};

/// The failures that stand for all of a run's, worst first. A reproducer checks a result and not where it was
/// computed, so fallbacks are not among them.
std::vector<Result> failures_to_confirm(const StoredRun& run);

/// Runs the standalone reproducer of each failure. `description` is that of the run that they are from.
std::vector<Confirmation> confirm(const std::vector<Result>& failures, const Target& target,
                                  const Description& description, const Installation& installation,
                                  Deadline deadline = Deadline::max());

}  // namespace bcast
