#include "workflows/repro.hpp"

#include <fmt/core.h>

#include "cli/shared_options.hpp"
#include "semantics/case_id.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace bcast::cli {
namespace {

class Repro : public Command {
public:
    std::vector<Option> options() override {
        return std::vector<Option>{
                   {"id", "ID", &id_, "A case that fails", true},
                   {"-t,--target", "T", &target_, "The target that it fails on", true},
                   {"-o,--out", "DIR", &out_, "The folder to write (default: one under repro, named after the case)"},
                   {"--no-shrink", "", &keep_, "Keep the case as it is"}} +
               execution_.options();
    }

    ExitStatus run(const Context& context) override {
        const Case asked = parse_case(id_);
        const Target target = chosen_targets({target_}, context.installation).front();
        const RunOptions options = execution_.run_options(context);
        require_memory_for(asked, options);
        BatchJudge judge(target, options.worker, true);
        const Description description = judge.identify();
        Failure failure{asked, judge.judge(asked)};
        if (failure.outcome.status == Status::pass)
            throw InputError(
                fmt::format("{} passes on {}, so there is nothing to reproduce", to_id(asked), target.name.text()));
        if (is_left_out(failure.outcome.status)) throw Unavailable(failure.outcome.detail);
        if (!keep_) failure = shrink(judge, failure);
        const std::string id = to_id(failure.item);
        const Path folder = !out_.empty() ? Path(out_)
                                          : Path("repro") / target.name.text() /
                                                replace_all(replace_all(id, "/", "_"), ":", "-").substr(0, 200);
        write_reproducer(folder, failure, target, description, context.installation);
        if (id != to_id(asked)) fmt::print("Shrunk from {}\n", to_id(asked));
        fmt::print("{}  {}: {}\nBug report: {}\n", id, info(failure.outcome.status).name, failure.outcome.detail,
                   (folder / "bug-report.md").string());
        if (exists(folder / "run.sh"))
            fmt::print("Build and run the program: {}\n", shell_word((folder / "run.sh").string()));
        return ExitStatus::as_expected;
    }

private:
    std::string id_;
    std::string target_;
    std::string out_;
    bool keep_ = false;
    ExecutionOptions execution_;
};

}  // namespace

CommandEntry repro_command() {
    return {"repro",
            "Shrink a failing case and write a standalone model, program and bug report",
            {"bcast repro prelu/f32/4x3x3/const:3 --target opencv-4.13.0/cpu"},
            std::make_unique<Repro>()};
}

}  // namespace bcast::cli
