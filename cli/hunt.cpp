#include "workflows/hunt.hpp"

#include <fmt/core.h>

#include "cli/shared_options.hpp"
#include "support/error.hpp"

namespace bcast::cli {
namespace {

/// Its failures are many, and far from their witnesses.
constexpr int hunt_budgets = 5;

/// Results are held in memory.
constexpr double longest_hunt = 4 * 3600;

class Hunt : public Command {
public:
    std::vector<Option> options() override {
        return std::vector<Option>{
                   {"-t,--target", "T", &target_, "A target's name or a unique prefix (default: an adapter's first)"},
                   {"--seconds", "N", &seconds_,
                    "How long to draw cases; finding their defects comes after (default: 60)"},
                   {"--seed", "S", &seed_, "The same seed draws the same cases (default: 1)"},
                   {"-o,--out", "DIR", &out_, "Where results go (default: results-hunt)"},
                   expected_.option()} +
               execution_.options();
    }

    bool runs_engines() const override { return true; }

    ExitStatus run(const Context& context) override {
        const HuntOptions options{seconds_.value_or(60), seed_, execution_.run_options(context)};
        if (!(options.seconds > 0 && options.seconds <= longest_hunt))
            throw InputError(fmt::format("--seconds must be above 0 and at most {}", longest_hunt));
        const Installation& installation = context.installation;
        if (target_.empty() && installation.adapted.empty()) throw InputError("--target is required");
        const Target target = target_.empty() ? installation.adapted.front() : installation.target(target_);
        Baseline baseline = load_baseline(expected_.existing(context.installation), target.name);
        const FinishedRun finished =
            hunt(target, baseline, options, Path(out_) / target.name.text(), context.command_line);
        Assessment assessment = assess(finished.run, finished.results(), std::move(baseline), context.installation);
        seek_defects(assessment, {&target, options.run, "", hunt_budgets});
        write_column_of_defects(assessment);
        const uint64_t strays = keep_new_defects(assessment);
        write_report_files(assessment);
        fmt::print("{}Report: {}\n", hunt_summary(assessment, strays), (finished.run.folder / "report.md").string());
        return exit_status(assessment);
    }

private:
    std::string target_;
    std::optional<double> seconds_;
    unsigned seed_ = 1;
    std::string out_ = "results-hunt";
    ExecutionOptions execution_;
    ExpectedOption expected_;
};

}  // namespace

CommandEntry hunt_command() {
    return {"hunt",
            "Try drawn cases for a time; exit with 1 on a defect that the expected file lacks",
            {"bcast hunt --target opencv-5.0.0/cpu --seconds 600 --seed 7 --out hunted"},
            std::make_unique<Hunt>(),
            true};
}

}  // namespace bcast::cli
