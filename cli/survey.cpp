#include "workflows/survey.hpp"

#include <fmt/core.h>

#include "cli/shared_options.hpp"
#include "support/error.hpp"

namespace bcast::cli {
namespace {

std::vector<Target> ready_gpu_targets(const Installation& installation) {
    std::vector<Target> ready;
    for (const Target& target : installation.targets()) {
        if (!target.is_gpu || !target.why_absent.empty()) continue;
        try {
            WorkerProcess(target, {}).describe();
            ready.push_back(target);
        } catch (const std::runtime_error& error) {
            fmt::print("{} is left out: {}\n", target.name.text(), error.what());
        }
    }
    if (ready.empty()) throw Unavailable("no GPU target is ready; see bcast targets, or name others with --target");
    return ready;
}

class Survey : public Command {
public:
    std::vector<Option> options() override {
        return std::vector<Option>{
                   {"suites", "SUITE", &suites_, "Suite names or files, in order (default: the most valuable first)"},
                   {"--minutes", "N", &minutes_, "The time for all of it (default: 10)"},
                   {"-t,--target", "T", &targets_,
                    "A target's name or a unique prefix; repeatable (default: every GPU target that is ready)"},
                   {"-o,--out", "DIR", &out_, "The folder to write, and to pack as DIR.tar.gz (default: survey)"},
                   expected_.option()} +
               execution_.options();
    }

    bool runs_engines() const override { return true; }

    ExitStatus run(const Context& context) override {
        const auto start = std::chrono::steady_clock::now();
        const double minutes = minutes_.value_or(10);
        if (!(minutes > 0 && minutes < 1e5)) throw InputError("--minutes takes a positive number");
        SurveyOptions options{
            targets_.empty() ? ready_gpu_targets(context.installation) : chosen_targets(targets_, context.installation),
            suites_,
            Seconds(60 * minutes),
            out_,
            expected_.existing(context.installation),
            execution_.run_options(context),
            context.command_line};
        for (const Target& target : targets_.empty() ? std::vector<Target>() : options.targets)
            WorkerProcess(target, {}).describe();
        options.time -= std::chrono::steady_clock::now() - start;
        const SurveyResult result = survey(options, context.installation, [](const std::string& line) {
            fmt::print("{}\n", line);
            std::fflush(stdout);
        });
        fmt::print("\n{}\nArchive: {}\n", result.report, result.archive.string());
        return *context.interrupted ? ExitStatus::interrupted : combined(result.statuses, false);
    }

private:
    std::vector<std::string> suites_;
    std::optional<double> minutes_;
    std::vector<std::string> targets_;
    std::string out_ = "survey";
    ExpectedOption expected_;
    ExecutionOptions execution_;
};

}  // namespace

CommandEntry survey_command() {
    return {"survey",
            "Within a time limit, run, time and confirm every GPU target, and pack the results to bless elsewhere",
            {"bcast survey --minutes 10", "bcast survey smoke grid --target opencv-5.0.0/cpu --minutes 1"},
            std::make_unique<Survey>(),
            true};
}

}  // namespace bcast::cli
