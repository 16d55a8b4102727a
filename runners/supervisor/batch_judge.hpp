#pragma once

#include <map>

#include "runners/supervisor/observation.hpp"

namespace bcast {

struct Batch {
    std::vector<std::string> ids;
    int64_t largest_bytes = 0;
    bool share = true;
    Company company = {};  ///< Nets of these cases that were asked for by name.
};

struct JudgedBatch {
    /// One a case. After an interruption, nothing for those that were not settled.
    std::vector<std::optional<Outcome>> verdicts;
    std::vector<size_t> only_shared;  ///< The cases whose verdict rests on a shared net.
    bool sharing_misled = false;      ///< A case that was right in a shared net fared otherwise in its own.
};

/// Turns what a worker saw into verdicts that can be trusted. A broken engine damages its own heap, so a failure is
/// repeated in a fresh process, and one that does not recur there is traced to the company that brings it about.
class BatchJudge {
public:
    /// With `isolate`, each case gets a net and a process of its own.
    BatchJudge(const Target& target, const WorkerOptions& options, bool isolate);

    Description identify() { return worker_.identify(); }

    JudgedBatch judge(const Batch& batch);

    /// For experiments: what each case does once in a net of its own, with nothing confirmed. Gives up on the rest
    /// after a few hangs. Throws Interrupted.
    std::vector<std::optional<Outcome>> glance(const Batch& batch);

    /// The verdict on one case. Throws Interrupted.
    Outcome judge(const Case& item);

private:
    Outcome alone(const std::string& id);
    bool control_runs(const Case& refused);
    Outcome with_refusal_judged(const std::string& id, Outcome outcome);
    std::vector<Outcome> own_outcomes(const Observation& seen);
    void trace_the_rest(const Observation& seen, const std::vector<Outcome>& own, std::vector<Outcome>& verdicts);
    void excuse_optimiser(const Batch& batch, std::vector<std::optional<Outcome>>& verdicts);

    bool wrapped_;
    WorkerProcess worker_;
    Overhead overhead_;
    size_t min_rank_;
    bool isolate_;
    int64_t bytes_ = 0;
    std::map<std::string, bool> controls_;
    Target untouched_target_;
    std::unique_ptr<BatchJudge> untouched_;  ///< For an optimiser: the runtime that judges it, by itself.
};

}  // namespace bcast
