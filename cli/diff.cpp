#include "workflows/diff.hpp"

#include <fmt/core.h>

#include "cli/command.hpp"

namespace bcast::cli {
namespace {

class Diff : public Command {
public:
    std::vector<Option> options() override {
        return {{"old", "OLD", &old_, "A folder of results", true},
                {"new", "NEW", &new_, "A folder of results", true},
                {"-o,--out", "DIR", &out_, "Also write diff.md there"}};
    }

    ExitStatus run(const Context& /*context*/) override {
        const DiffReport report = diff(old_, new_);
        if (!out_.empty()) write_file(Path(out_) / "diff.md", report.markdown);
        fmt::print("{}", report.markdown);
        return report.worse ? ExitStatus::not_as_expected : ExitStatus::as_expected;
    }

private:
    std::string old_;
    std::string new_;
    std::string out_;
};

}  // namespace

CommandEntry diff_command() {
    return {"diff",
            "Show in Markdown which defects are new, wider, narrower or fixed; exit with 1 if anything got worse",
            {"bcast diff results-base results-branch"},
            std::make_unique<Diff>()};
}

}  // namespace bcast::cli
