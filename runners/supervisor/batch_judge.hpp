#pragma once

#include <map>

#include "runners/supervisor/worker_process.hpp"

namespace bcast {

struct Batch {
    std::vector<std::string> ids;
    int64_t largest_bytes = 0;
};

/// Turns what a worker saw into verdicts that can be trusted. A broken engine damages its own heap, so a failure is
/// repeated in a fresh process, and one that does not recur there is traced to the case that caused it.
class BatchJudge {
public:
    /// With `isolate`, each case gets a net and a process of its own.
    BatchJudge(const Target& target, WorkerOptions options, bool isolate);

    Description describe() { return worker_.describe(); }

    /// One verdict a case. After an interruption, nothing for the cases that were not settled.
    std::vector<std::optional<Outcome>> judge(const Batch& batch);

    /// The verdict on one case. Throws Interrupted.
    Outcome judge(const Case& item);

private:
    /// An outcome as first seen, and the position of the first case that its process ran.
    struct Sighting {
        Outcome outcome;
        size_t process_start;
    };
    using Ids = std::span<const std::string>;

    void run_through(Ids ids, bool share, std::vector<Sighting>& seen);
    std::optional<Outcome> last_of(Ids ids, bool share);
    Outcome alone(const std::string& id);
    bool control_runs(const Case& refused);
    std::optional<Outcome> excused_refusal(const std::string& id, const Outcome& refusal);
    std::optional<size_t> find_culprit(Ids ids, std::span<const size_t> suspects, size_t victim, Status when_alone);
    void settle_alone(Ids ids, size_t index, const Sighting& sighting, std::vector<std::optional<Outcome>>& verdicts);
    void settle(Ids ids, const std::vector<Sighting>& seen, std::vector<std::optional<Outcome>>& verdicts);

    bool wrapped_;
    WorkerProcess worker_;
    Overhead overhead_;
    size_t min_rank_;
    bool isolate_;
    int64_t bytes_ = 0;
    std::optional<size_t> culprit_;  ///< The last one found in this batch.
    std::map<std::string, bool> controls_;
};

}  // namespace bcast
