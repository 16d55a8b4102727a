#include "workflows/bench.hpp"

#include <fmt/core.h>

#include "cli/shared_options.hpp"
#include "support/error.hpp"

namespace bcast::cli {
namespace {

class Bench : public Command {
public:
    std::vector<Option> options() override {
        return cases_.options() +
               std::vector<Option>{{"-t,--target", "T", &targets_,
                                    "A target's name or a unique prefix; repeatable (default: all that run fast)"},
                                   {"--repeat", "N", &repeats_, "Processes to time each case in (default: 5)"},
                                   {"-o,--out", "DIR", &out_, "Where timings go (default: results-bench)"}};
    }

    bool runs_engines() const override { return true; }

    ExitStatus run(const Context& context) override {
        if (repeats_ < 2) throw InputError("--repeat must be at least 2, or there is no spread to judge by");
        const std::vector<Timing> cases = cases_to_time(cases_.selection(context.installation));
        std::vector<ExitStatus> statuses;
        for (const Target& target : chosen_targets(targets_, context.installation)) {
            WorkerProcess worker(target, {});
            try {
                const Description description = worker.describe();
                const Path folder = Path(out_) / target.name.text();
                const Descriptor lock = lock_folder(folder);
                std::vector<Timing> timings = cases;
                measure(worker, timings, repeats_);
                fmt::print("{}: {}Report: {}\n", target.name.text(),
                           write_timings(folder, target.name, description, timings), (folder / "bench.md").string());
                statuses.push_back(exit_status(timings));
            } catch (const Unavailable& error) {
                fmt::print("{} cannot run here: {}\n", target.name.text(), error.what());
                statuses.push_back(ExitStatus::cannot_run);
            }
        }
        return combined(statuses, !targets_.empty());
    }

private:
    SelectionOptions cases_{"speed"};
    std::vector<std::string> targets_;
    unsigned repeats_ = 5;
    std::string out_ = "results-bench";
};

}  // namespace

CommandEntry bench_command() {
    return {"bench",
            "Time each stretch pattern against the same op without broadcasting, and explain the slow ones",
            {"bcast bench --target opencv-4.13.0/cpu",
             "bcast bench --target opencv-5.0.0/cpu --case add/f32/8x64x56x56/1x64x1x1"},
            std::make_unique<Bench>()};
}

}  // namespace bcast::cli
