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

/// The simplest failure of each of a run's defects, worst first. A replay checks a result and not where it was
/// computed, so fallbacks are not among them.
std::vector<Result> failures_to_confirm(const StoredRun& run);

/// Runs each failure in the worker's replay program.
std::vector<Confirmation> confirm(const std::vector<Result>& failures, const Target& target,
                                  const Installation& installation, Deadline deadline = Deadline::max());

}  // namespace bcast
