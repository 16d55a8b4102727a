#include "workflows/run.hpp"

#include <fmt/core.h>

#include "cli/progress.hpp"
#include "cli/shared_options.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace bcast::cli {
namespace {

/// A few cases were picked out, so their outcomes are what the user wants to see.
constexpr Row most_printed = 20;

void print_outcomes(const StoredRun& run) {
    ResultReader reader(run);
    while (const Result* result = reader.next()) {
        const Outcome& outcome = result->outcome;
        fmt::print("{}  {}{}{}\n", result->id, info(outcome.status).name, outcome.detail.empty() ? "" : ": ",
                   outcome.detail);
    }
}

bool can_run(const Target& target) {
    try {
        if (target.overhead != Overhead::none) WorkerProcess(target, {}).describe();
        return true;
    } catch (const Unavailable&) {
        return false;
    }
}

class Run : public Command {
public:
    std::vector<Option> options() override {
        return cases_.options() +
               std::vector<Option>{
                   {"-t,--target", "T", &targets_,
                    "A target's name or a unique prefix; repeatable (default: all that run fast)"},
                   {"-o,--out", "DIR", &out_, "Where results go (default: results, or results-cases with no suite)"},
                   {"--company", "NETS", &company_,
                    "Run these nets in one process: A+B,C is a net of A and B, then one of C"},
                   expected_.option()} +
               execution_.options();
    }

    bool runs_engines() const override { return true; }

    ExitStatus run(const Context& context) override {
        RunOptions options = execution_.run_options(context);
        if (!company_.empty()) options.company = select_company();
        const std::vector<Target> targets = chosen_targets(targets_, context.installation);
        if (targets.front().is_optimiser) cases_.default_suite = "rewrites";
        if (targets.front().compile_seconds > 0) cases_.default_suite = "smoke";
        const Selection selection = cases_.selection(context.installation);
        // A rerun of one case must not replace the results that it was copied from.
        const bool only_ids = selection.suites.front().name == loose_cases;
        if (out_.empty()) out_ = only_ids ? "results-cases" : "results";
        const Path expected = expected_.existing(context.installation);
        std::vector<Baseline> baselines;
        for (const Target& target : targets) {
            if (!CaseStream(selection, target.min_rank).next()) throw InputError("no case selected");
            baselines.push_back(load_baseline(expected, target.name));
        }

        std::vector<ExitStatus> statuses;
        for (size_t i = 0; i < targets.size() && !*context.interrupted; ++i) {
            const Target& target = targets[i];
            if (targets_.empty() && !can_run(target)) {
                // Its folder may hold results from a machine that has the device.
                fmt::print("{}: left out, since it cannot run here\n", target.name.text());
                statuses.push_back(ExitStatus::cannot_run);
                continue;
            }
            std::optional<Progress> progress(std::in_place, target.name.text(), selection, target.min_rank);
            const FinishedRun finished = run_target(target, selection, options, Path(out_) / target.name.text(),
                                                    context.command_line, [&] { progress->advance(); });
            progress.reset();
            Assessment assessment =
                assess(finished.run, finished.results(), std::move(baselines[i]), context.installation);
            seek_defects(assessment, {&target, options});
            write_reports(assessment);
            if ((only_ids || selection.filter) && finished.results().size() <= most_printed)
                print_outcomes(finished.run);
            fmt::print("{}Report: {}\n", summary_text(assessment, finished.run.folder),
                       (finished.run.folder / "report.md").string());
            std::fflush(stdout);
            statuses.push_back(exit_status(assessment));
        }
        return statuses.size() < targets.size() ? ExitStatus::interrupted : combined(statuses, !targets_.empty());
    }

private:
    Company select_company() {
        if (!cases_.suites.empty() || !cases_.ids.empty() || !cases_.id_files.empty() || execution_.isolate)
            throw InputError(
                "--company names all the cases and their nets, so it goes with no suite, --case or --isolate");
        Company company = parse_company(company_);
        for (const Net& net : company) cases_.ids.insert(cases_.ids.end(), net.begin(), net.end());
        return company;
    }

    SelectionOptions cases_;
    ExecutionOptions execution_;
    ExpectedOption expected_;
    std::vector<std::string> targets_;
    std::string out_;
    std::string company_;
};

}  // namespace

CommandEntry run_command() {
    return {"run",
            "Run cases, write reports, and compare the results with what is expected",
            {"bcast run grid --target opencv-4.13.0/cpu",
             "bcast run --target opencv-5.0.0/cpu --filter 'op is pow and ranks differ'",
             "bcast run --target opencv-4.13.0/cpu --case sub/f32/3x1x4/5x1"},
            std::make_unique<Run>(),
            true};
}

}  // namespace bcast::cli
