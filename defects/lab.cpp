#include "defects/lab.hpp"

#include <fmt/core.h>

#include <future>
#include <set>

#include "runners/supervisor/machine.hpp"
#include "semantics/case_id.hpp"
#include "semantics/cause.hpp"
#include "support/text.hpp"

namespace bcast {
namespace {

constexpr int64_t bytes_a_case = 32 << 10;

/// In cases, on a device that is opened anew in each process.
int64_t process_cost(Overhead overhead) {
    return overhead == Overhead::none ? 0 : overhead == Overhead::per_process ? 60 : 12;
}

/// About as many as could have run in its time.
int64_t hang_cost(const Target& target) {
    return Lab::budget_for(target) / (target.overhead == Overhead::none ? 20 : 4);
}

bool fits_in_memory(const Case& item, const RunOptions& options) try {
    if (total_bytes(item) >= large_bytes) require_memory_for(item, options);
    return true;
} catch (const Unavailable&) {
    return false;
}

}  // namespace

Lab::Lab(Evidence& evidence, const Target* target, RunOptions options, int budgets)
    : evidence_(evidence),
      target_(target),
      options_(std::move(options)),
      budget_(target != nullptr ? budgets * budget_for(*target) : 0) {
    allow(1);
}

int64_t Lab::budget_for(const Target& target) {
    return target.overhead == Overhead::none ? 200'000 : target.overhead == Overhead::per_process ? 12'000 : 3'000;
}

void Lab::allow(double share) {
    if (target_ != nullptr) allowance_ = spent_ + static_cast<int64_t>(share * static_cast<double>(budget_ - spent_));
}

void Lab::hold_back(double share) {
    held_back_ = static_cast<int64_t>(share * static_cast<double>(std::max<int64_t>(allowance_ - spent_, 0)));
    allowance_ -= held_back_;
}

/// The batches are the same for any number of jobs, and each has a fresh process, so the outcomes are too.
std::vector<Lab::Outcomes> Lab::in_parallel(const std::vector<Batch>& batches, bool confirmed) {
    const auto is_large = [](const Batch& batch) { return batch.largest_bytes >= large_bytes; };
    const size_t jobs =
        std::ranges::any_of(batches, is_large) ? 1 : std::min(batches.size(), jobs_for(*target_, options_));
    while (judges_.size() < jobs) judges_.emplace_back(*target_, options_.worker, false);
    std::vector<Outcomes> outcomes(batches.size());
    std::atomic<size_t> next = 0;
    const auto work = [&](BatchJudge& judge) {
        for (size_t i = next++; i < batches.size(); i = next++)
            outcomes[i] = confirmed ? judge.judge(batches[i]).verdicts : judge.glance(batches[i]);
    };
    try {
        std::vector<std::future<void>> threads;
        for (size_t i = 1; i < jobs; ++i) threads.push_back(std::async(std::launch::async, work, std::ref(judges_[i])));
        if (jobs > 0) work(judges_[0]);
        for (auto& thread : threads) thread.get();
    } catch (const Interrupted&) {
        limit_ = "the experiments were interrupted";
        target_ = nullptr;
    } catch (const WorkerError& error) {
        // The run's own verdicts stand.
        limit_ = "the experiments ended early, since " + one_line(error.what(), 300);
        target_ = nullptr;
    }
    return outcomes;
}

void Lab::run(const std::vector<Case>& cases) {
    if (target_ == nullptr) return;
    const Overhead overhead = target_->overhead;
    const size_t batch_cases = overhead == Overhead::per_process ? 1024 : 128;
    std::vector<Batch> batches;
    std::set<std::string> ids;
    for (const Case& item : cases) {
        std::string id = to_id(item);
        if (evidence_.find(id) || !ids.insert(id).second) continue;
        const int64_t cost = 1 + total_bytes(item) / bytes_a_case;
        if (spent_ + cost > allowance_ || !fits_in_memory(item, options_)) {
            limit_ = fmt::format("the budget of {} experiments went to the worst failures first", grouped(budget_));
            continue;
        }
        if (batches.empty() || batches.back().ids.size() == batch_cases) {
            batches.emplace_back();
            spent_ += process_cost(overhead);
        }
        batches.back().ids.push_back(std::move(id));
        batches.back().largest_bytes = std::max(batches.back().largest_bytes, total_bytes(item));
        spent_ += cost;
    }
    const std::vector<Outcomes> outcomes = in_parallel(batches, false);
    for (size_t batch = 0; batch < batches.size(); ++batch) {
        for (size_t i = 0; i < outcomes[batch].size() && outcomes[batch][i]; ++i) {
            const Outcome& outcome = *outcomes[batch][i];
            evidence_.add(batches[batch].ids[i], outcome.status, cause_key(outcome.cause));
            ++experiments_;
            spent_ += outcome.status == Status::timeout ? hang_cost(*target_)
                      : outcome.status == Status::crash ? process_cost(overhead)
                                                        : 0;
        }
    }
}

std::vector<std::optional<Outcome>> Lab::confirm(const std::vector<std::string>& ids) {
    if (target_ == nullptr || ids.empty()) return Outcomes(ids.size());
    Batch batch{ids, 0, false};
    for (const std::string& id : ids) batch.largest_bytes = std::max(batch.largest_bytes, total_bytes(parse_case(id)));
    Outcomes outcomes = std::move(in_parallel({batch}, true).front());
    outcomes.resize(ids.size());
    return outcomes;
}

}  // namespace bcast
