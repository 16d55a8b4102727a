#include "workflows/bless.hpp"

#include <fmt/core.h>

#include "cli/shared_options.hpp"

namespace bcast::cli {
namespace {

class Bless : public Command {
public:
    std::vector<Option> options() override {
        return std::vector<Option>{
                   {"folder", "DIR", &folder_, "A folder of results", true},
                   expected_.option(),
                   {"--repeat", "N", &repeats_,
                    "Run wrong answers, crashes and refusals again so often, to find unstable cases (default: 2)"},
                   {"--widen", "", &widens_,
                    "Allow what was recorded too, as for results from another kind of processor"}} +
               execution_.options();
    }

    bool runs_engines() const override { return true; }

    ExitStatus run(const Context& context) override {
        const Path expected = expected_.folder.empty() ? context.installation.expected() : Path(expected_.folder);
        fmt::print("{}",
                   bless(folder_, {expected, static_cast<int>(repeats_), execution_.run_options(context), widens_},
                         context.installation));
        return ExitStatus::as_expected;
    }

private:
    std::string folder_;
    ExpectedOption expected_;
    ExecutionOptions execution_;
    unsigned repeats_ = 2;
    bool widens_ = false;
};

}  // namespace

CommandEntry bless_command() {
    return {"bless",
            "Record results as expected",
            {"bcast bless results", "bcast bless results --expected my-expected"},
            std::make_unique<Bless>()};
}

}  // namespace bcast::cli
