#include "runners/supervisor/schedule.hpp"

#include <fmt/core.h>

#include "runners/supervisor/machine.hpp"
#include "semantics/case_id.hpp"

namespace bcast {
namespace {

/// A part's results are held until it is settled, so a longer run of one op is several parts.
constexpr size_t batches_a_part = 64;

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

}  // namespace

void require_memory_for(const Case& item, const RunOptions& options) {
    if (memory_for(item) > memory_of(options)) throw Unavailable("the case " + memory_lacking(memory_for(item)));
}

Schedule::Schedule(const Selection& selection, const Target& target, const RunOptions& options, size_t threads,
                   const std::function<void(const Result&)>& take)
    : stream_(selection, target.min_rank),
      upcoming_(stream_.next()),
      target_(target),
      options_(options),
      take_(take),
      memory_(memory_of(options)),
      free_memory_(memory_),
      most_waiting_(batches_a_part + 8 * threads) {}

void Schedule::work(const std::function<BatchJudge&()>& judge) {
    try {
        while (Job* job = next_job()) finish(*job, judge_job(*job, judge), judge);
    } catch (...) {
        const std::lock_guard lock(queue_mutex_);
        if (!failure_) failure_ = std::current_exception();
        changed_.notify_all();
    }
}

bool Schedule::conclude() {
    if (failure_) std::rethrow_exception(failure_);
    // An interruption left these parts open.
    for (Job& job : jobs_) {
        job.part->is_settled = true;
        for (size_t i = 0; job.part->sharing_misled && i < job.rows.size(); ++i) job.results[job.rows[i]].id.clear();
    }
    pass_on_results();
    return complete_ && !upcoming_;
}

Schedule::Job Schedule::fill_job() {
    Job job;
    job.batch.company = options_.company;
    int64_t bytes = 0;
    size_t text = 0;
    const bool is_one_batch = !options_.company.empty();
    while (!job.ends_part && (is_one_batch || (job.results.size() < batch_cases(target_.overhead) &&
                                               bytes < batch_bytes && text < max_batch_text))) {
        SelectedCase selected = std::move(*upcoming_);
        upcoming_ = stream_.next();
        // Cases that were asked for by id come in any order of ops.
        job.ends_part = !upcoming_ || upcoming_->suite != selected.suite ||
                        (upcoming_->item.op != selected.item.op && selected.suite->name != loose_cases);
        Result& result = job.results.emplace_back(
            Result{selected.id, {}, as_run_text(selected.item, target_.min_rank), selected.suite->name});
        const int64_t memory = memory_for(selected.item);
        if (memory > memory_) {
            result.outcome = {Status::skipped, memory_lacking(memory)};
            continue;
        }
        job.memory = std::max(job.memory, memory);
        bytes += memory / 3;
        text += selected.id.size() + 2;
        job.batch.largest_bytes = job.memory / 3;
        job.batch.ids.push_back(std::move(selected.id));
        job.rows.push_back(job.results.size() - 1);
    }
    return job;
}

Schedule::Job* Schedule::next_job() {
    const std::lock_guard one_reader(stream_mutex_);
    if (!upcoming_ || (options_.worker.interrupted != nullptr && *options_.worker.interrupted)) return nullptr;
    Job job = fill_job();
    std::unique_lock lock(queue_mutex_);
    changed_.wait(lock, [&] { return failure_ || (jobs_.size() < most_waiting_ && job.memory <= free_memory_); });
    if (failure_) return nullptr;
    free_memory_ -= job.memory;
    if (!open_part_ || open_part_->is_whole) open_part_ = std::make_shared<Part>();
    job.part = open_part_;
    ++open_part_->unfinished;
    open_part_->is_whole = ++open_part_->batches == batches_a_part || job.ends_part;
    return &jobs_.emplace_back(std::move(job));
}

/// Leaves in the job's batch the cases whose verdicts rest on shared nets, and says whether sharing misled.
bool Schedule::judge_job(Job& job, const std::function<BatchJudge&()>& judge) {
    if (job.batch.ids.empty()) return false;
    JudgedBatch judged = judge().judge(job.batch);
    for (size_t i = 0; i < job.rows.size(); ++i) {
        Result& result = job.results[job.rows[i]];
        if (judged.verdicts[i]) {
            result.outcome = std::move(*judged.verdicts[i]);
        } else {
            result.id.clear();
        }
    }
    Batch unshared{{}, 0, false};
    std::vector<size_t> rows;
    for (const size_t i : judged.only_shared) {
        unshared.ids.push_back(std::move(job.batch.ids[i]));
        rows.push_back(job.rows[i]);
    }
    job.batch = std::move(unshared);
    job.rows = std::move(rows);
    return judged.sharing_misled;
}

void Schedule::finish(Job& job, bool sharing_misled, const std::function<BatchJudge&()>& judge) {
    std::unique_lock lock(queue_mutex_);
    const std::shared_ptr<Part> part = job.part;
    job.done = true;
    free_memory_ += job.memory;
    part->sharing_misled = part->sharing_misled || sharing_misled;
    if (!job.rows.empty()) part->jobs.push_back(&job);
    if (--part->unfinished == 0 && part->is_whole) {
        if (part->sharing_misled) {
            changed_.notify_all();
            lock.unlock();
            for (Job* each : part->jobs) {
                Job again{std::move(each->batch), std::move(each->results), each->rows};
                judge_job(again, judge);
                each->results = std::move(again.results);
            }
            lock.lock();
            for (Job* each : part->jobs) each->rows.clear();
        }
        part->is_settled = true;
    }
    pass_on_results();
    changed_.notify_all();
}

void Schedule::pass_on_results() {
    const auto is_final = [](const Job& job) { return job.done && (job.rows.empty() || job.part->is_settled); };
    for (; !jobs_.empty() && is_final(jobs_.front()) && !failure_; jobs_.pop_front()) {
        for (const Result& result : jobs_.front().results) {
            complete_ = complete_ && !result.id.empty();
            if (!result.id.empty()) take_(result);
        }
    }
}

}  // namespace bcast
