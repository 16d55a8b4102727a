#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>

#include "runners/supervisor/supervisor.hpp"

namespace bcast {

/// Hands out batches to threads, and passes on their results in order.
class Schedule {
public:
    Schedule(const Selection& selection, const Target& target, const RunOptions& options, size_t threads,
             const std::function<void(const Result&)>& take);

    /// What each thread runs. `judge` gives the thread's own.
    void work(const std::function<BatchJudge&()>& judge);

    /// Once all threads have ended. False if some case has no result.
    bool conclude();

private:
    struct Job;

    /// The batches of one suite and op. If sharing misleads in one of them, it counts in none.
    struct Part {
        std::vector<Job*> jobs;  ///< Those with verdicts that rest on shared nets.
        size_t batches = 0;
        size_t unfinished = 0;
        bool is_whole = false;  ///< All its batches have been handed out.
        bool sharing_misled = false;
        bool is_settled = false;
    };

    struct Job {
        Batch batch;
        std::vector<Result> results;  ///< Those of the batch, and among them those that were skipped.
        std::vector<size_t> rows;     ///< For each case of the batch, its position in `results`.
        int64_t memory = 0;
        bool ends_part = false;
        std::shared_ptr<Part> part = {};
        bool done = false;
    };

    Job fill_job();
    Job* next_job();
    static bool judge_job(Job& job, const std::function<BatchJudge&()>& judge);
    void finish(Job& job, bool sharing_misled, const std::function<BatchJudge&()>& judge);
    void pass_on_results();

    std::mutex stream_mutex_;
    CaseStream stream_;
    std::optional<SelectedCase> upcoming_;
    std::shared_ptr<Part> open_part_;
    const Target& target_;
    const RunOptions& options_;
    const std::function<void(const Result&)>& take_;
    int64_t memory_;

    std::mutex queue_mutex_;
    std::condition_variable changed_;
    std::deque<Job> jobs_;
    int64_t free_memory_;
    size_t most_waiting_;
    bool complete_ = true;
    std::exception_ptr failure_;
};

}  // namespace bcast
