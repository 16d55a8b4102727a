#include "workflows/repro.hpp"

#include <fmt/core.h>

#include "cli/shared_options.hpp"

namespace bcast::cli {
namespace {

class Repro : public Command {
public:
    std::vector<Option> options() override {
        return std::vector<Option>{
                   {"what", "ID|DIR", &what_, "A case that fails, a defect, or a folder of results for all its defects",
                    true},
                   {"-t,--target", "T", &target_, "The target that it fails on"},
                   {"-o,--out", "DIR", &out_, "The folder to write (default: one under repro, named after the defect)"},
                   {"--results", "DIR", &results_,
                    "Where a defect is sought before the expected file (default: results)"},
                   {"--no-shrink", "", &keep_, "Keep the case as it is, in place of its defect's witness"},
                   expected_.option()} +
               execution_.options();
    }

    bool runs_engines() const override { return true; }

    ExitStatus run(const Context& context) override {
        fmt::print("{}", repro({what_, target_, results_, out_, expected_.existing(context.installation), keep_,
                                execution_.run_options(context)},
                               context.installation));
        return ExitStatus::as_expected;
    }

private:
    std::string what_;
    std::string target_;
    std::string out_;
    std::string results_ = "results";
    bool keep_ = false;
    ExpectedOption expected_;
    ExecutionOptions execution_;
};

}  // namespace

CommandEntry repro_command() {
    return {"repro",
            "Write a ticket for a defect, with a standalone model and program",
            {"bcast repro prelu/f32/4x3x3/const:3 --target opencv-4.13.0/cpu",
             "bcast repro add-matmul-0176 --target opencv-5.0.0/cpu", "bcast repro results"},
            std::make_unique<Repro>()};
}

}  // namespace bcast::cli
