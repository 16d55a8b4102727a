#pragma once

#include "generators/case_stream.hpp"
#include "runners/supervisor/batch_judge.hpp"

namespace bcast {

struct RunOptions {
    WorkerOptions worker;
    size_t jobs = 0;  ///< If 0, what suits the machine and the device.
    bool isolate = false;
    int64_t memory = 0;         ///< Bytes for all workers together. If 0, what is free.
    Company company = {};       ///< Nets of the selected cases, to run before anything else.
    std::string as_typed = {};  ///< The options that can change a verdict, as shell words.
};

size_t jobs_for(const Target& target, const RunOptions& options);

/// Throws Unavailable for a case that a run would skip.
void require_memory_for(const Case& item, const RunOptions& options);

/// Runs cases on one target in several workers.
class Supervisor {
public:
    /// Throws Unavailable if the target cannot run here.
    Supervisor(const Target& target, RunOptions options);

    const Description& description() const { return description_; }

    /// Gives `take` the results in the order of the selection. Batches are the same for any number of jobs, and each
    /// starts in a fresh process, so the results are too. False if it was interrupted.
    bool run(const Selection& selection, const std::function<void(const Result&)>& take);

private:
    const Target& target_;
    RunOptions options_;
    BatchJudge first_judge_;
    Description description_;
};

}  // namespace bcast
