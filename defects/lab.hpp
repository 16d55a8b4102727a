#pragma once

#include <deque>
#include <utility>

#include "defects/evidence.hpp"
#include "runners/supervisor/supervisor.hpp"

namespace bcast {

/// Puts further cases to the engine, within a budget, and adds their outcomes to the evidence.
class Lab {
public:
    /// With no target, it runs nothing.
    Lab(Evidence& evidence, const Target* target, RunOptions options, int budgets);

    /// In cases of a small size. A large one, a hang, and a process that is slow to start count as many.
    static int64_t budget_for(const Target& target);

    bool is_open() const { return target_ != nullptr && spent_ < allowance_; }
    bool is_quick() const { return target_ != nullptr && target_->overhead == Overhead::none; }

    /// Until the next call, it spends no more than this share of what is left.
    void allow(double share);

    /// Sets a share of the present allowance aside, until `release`.
    void hold_back(double share);
    void release() { allowance_ += std::exchange(held_back_, 0); }

    /// Runs those of the cases that the evidence lacks, in order, for as long as it is open.
    void run(const std::vector<Case>& cases);

    /// Verdicts as a run gives them, with each failure confirmed. Nothing where the engine is not at hand.
    std::vector<std::optional<Outcome>> confirm(const std::vector<std::string>& ids);

    uint64_t experiments() const { return experiments_; }
    /// Why some experiment was not made, if so.
    const std::string& limit() const { return limit_; }

private:
    using Outcomes = std::vector<std::optional<Outcome>>;
    std::vector<Outcomes> in_parallel(const std::vector<Batch>& batches, bool confirmed);

    Evidence& evidence_;
    const Target* target_;
    RunOptions options_;
    std::deque<BatchJudge> judges_;
    int64_t budget_;
    int64_t spent_ = 0;
    int64_t allowance_ = 0;
    int64_t held_back_ = 0;
    uint64_t experiments_ = 0;
    std::string limit_;
};

}  // namespace bcast
