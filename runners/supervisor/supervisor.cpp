#include "runners/supervisor/supervisor.hpp"

#include <fmt/core.h>

#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>

#include "runners/supervisor/machine.hpp"
#include "semantics/case_id.hpp"

namespace bcast {
namespace {

/// A batch ends once its cases hold this much, so that large cases spread over the workers.
constexpr int64_t batch_bytes = 256 << 20;

size_t batch_cases(Overhead overhead) {
    return overhead == Overhead::per_net ? 256 : overhead == Overhead::per_process ? max_batch_cases : 2048;
}

/// Our operands, the engine's copies, which may be of a wider type, and the copies in a model's constants.
int64_t memory_for(const Case& item) {
    const int64_t widening = std::max(1, 4 / info(item.type()).bytes);
    const bool plain = item.count(Source::input) == item.operands.size() && !item.has_neighbours();
    return total_bytes(item) * widening * (plain ? 3 : 6);
}

int64_t memory_of(const RunOptions& options) {
    return options.memory > 0 ? options.memory : usable_memory();
}

std::string memory_lacking(int64_t needed) {
    return fmt::format("needs {:.3g} GB of memory, which is more than is free", static_cast<double>(needed) / 1e9);
}

struct Job {
    Batch batch;
    std::vector<Result> results;  ///< Those of the batch, and among them those that were skipped.
    int64_t memory = 0;
    bool done = false;
};

/// Hands out batches, and passes on their results in order.
class Schedule {
public:
    Schedule(const Selection& selection, const Target& target, const RunOptions& options, size_t jobs,
             const std::function<void(const Result&)>& take)
        : stream_(selection, target.min_rank),
          target_(target),
          interrupted_(options.worker.interrupted),
          take_(take),
          memory_(memory_of(options)),
          free_memory_(memory_),
          most_waiting_(8 * jobs) {}

    void work(const std::function<BatchJudge&()>& judge) {
        try {
            while (Job* job = next_job()) finish(*job, job->batch.ids.empty() ? Verdicts() : judge().judge(job->batch));
        } catch (...) {
            const std::lock_guard lock(queue_mutex_);
            if (!failure_) failure_ = std::current_exception();
            changed_.notify_all();
        }
    }

    /// False if some case has no result.
    bool conclude() {
        if (failure_) std::rethrow_exception(failure_);
        return complete_ && !stream_.next();
    }

private:
    using Verdicts = std::vector<std::optional<Outcome>>;

    Job fill_job() {
        Job job;
        int64_t bytes = 0;
        size_t text = 0;
        while (job.results.size() < batch_cases(target_.overhead) && bytes < batch_bytes && text < max_batch_text) {
            auto selected = stream_.next();
            if (!selected) break;
            Result& result = job.results.emplace_back(
                Result{selected->id, {}, as_run_text(selected->item, target_.min_rank), selected->suite->name});
            const int64_t memory = memory_for(selected->item);
            if (memory > memory_) {
                result.outcome = {Status::skipped, memory_lacking(memory)};
                continue;
            }
            job.memory = std::max(job.memory, memory);
            bytes += memory / 3;
            text += selected->id.size() + 1;
            job.batch.largest_bytes = job.memory / 3;
            job.batch.ids.push_back(std::move(selected->id));
        }
        return job;
    }

    Job* next_job() {
        const std::lock_guard one_reader(stream_mutex_);
        if (interrupted_ != nullptr && *interrupted_) return nullptr;
        Job job = fill_job();
        std::unique_lock lock(queue_mutex_);
        changed_.wait(lock, [&] { return failure_ || (jobs_.size() < most_waiting_ && job.memory <= free_memory_); });
        if (failure_ || job.results.empty()) return nullptr;
        free_memory_ -= job.memory;
        return &jobs_.emplace_back(std::move(job));
    }

    void finish(Job& job, Verdicts verdicts) {
        auto verdict = verdicts.begin();
        for (Result& result : job.results) {
            if (result.outcome.status == Status::skipped) continue;
            if (*verdict) {
                result.outcome = std::move(**verdict);
            } else {
                result.id.clear();
            }
            ++verdict;
        }
        const std::lock_guard lock(queue_mutex_);
        job.done = true;
        free_memory_ += job.memory;
        changed_.notify_all();
        for (; !jobs_.empty() && jobs_.front().done && !failure_; jobs_.pop_front()) {
            for (const Result& result : jobs_.front().results) {
                complete_ = complete_ && !result.id.empty();
                if (!result.id.empty()) take_(result);
            }
        }
    }

    std::mutex stream_mutex_;
    CaseStream stream_;
    const Target& target_;
    const std::atomic<bool>* interrupted_;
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

}  // namespace

void require_memory_for(const Case& item, const RunOptions& options) {
    if (memory_for(item) > memory_of(options)) throw Unavailable("the case " + memory_lacking(memory_for(item)));
}

Supervisor::Supervisor(const Target& target, RunOptions options)
    : target_(target),
      options_(std::move(options)),
      first_judge_(target, options_.worker, options_.isolate),
      description_(first_judge_.describe()) {}

bool Supervisor::run(const Selection& selection, const std::function<void(const Result&)>& take) {
    const size_t jobs = options_.jobs > 0                           ? options_.jobs
                        : target_.overhead == Overhead::per_process ? 1
                                                                    : usable_cores();
    Schedule schedule(selection, target_, options_, jobs, take);
    {
        std::vector<std::jthread> threads;
        for (size_t i = 1; i < jobs; ++i) {
            threads.emplace_back([&] {
                std::optional<BatchJudge> judge;
                schedule.work([&]() -> BatchJudge& {
                    return judge ? *judge : judge.emplace(target_, options_.worker, options_.isolate);
                });
            });
        }
        schedule.work([&]() -> BatchJudge& { return first_judge_; });
    }
    return schedule.conclude();
}

}  // namespace bcast
