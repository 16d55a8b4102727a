#include "runners/supervisor/supervisor.hpp"

#include <thread>

#include "runners/supervisor/machine.hpp"
#include "runners/supervisor/schedule.hpp"

namespace bcast {
size_t jobs_for(const Target& target, const RunOptions& options) {
    return options.jobs > 0 ? options.jobs : target.overhead == Overhead::per_process ? 1 : usable_cores();
}

Supervisor::Supervisor(const Target& target, RunOptions options)
    : target_(target),
      options_(std::move(options)),
      first_judge_(target, options_.worker, options_.isolate),
      description_(first_judge_.identify()) {}

bool Supervisor::run(const Selection& selection, const std::function<void(const Result&)>& take) {
    const size_t jobs = jobs_for(target_, options_);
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
