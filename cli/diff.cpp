#include <fmt/core.h>

#include "cli/command.hpp"
#include "reports/timings.hpp"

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
        const DiffReport report = compare();
        if (!out_.empty()) write_file(Path(out_) / "diff.md", report.markdown);
        fmt::print("{}", report.markdown);
        return report.worse ? ExitStatus::not_as_expected : ExitStatus::as_expected;
    }

private:
    DiffReport compare() const {
        if (files_named(old_, timings_file).empty() || files_named(new_, timings_file).empty())
            return diff_report(find_runs(old_), find_runs(new_));
        DiffReport report = timings_diff(read_timings(old_), read_timings(new_));
        if (files_named(old_, record_file).empty() && files_named(new_, record_file).empty()) return report;
        const DiffReport results = diff_report(find_runs(old_), find_runs(new_));
        return {results.markdown + "\n" + report.markdown, results.worse || report.worse};
    }

    std::string old_;
    std::string new_;
    std::string out_;
};

}  // namespace

CommandEntry diff_command() {
    return {"diff",
            "Show in Markdown what broke, was fixed or changed; exit with 1 if anything got worse",
            {"bcast diff results-base results-branch"},
            std::make_unique<Diff>()};
}

}  // namespace bcast::cli
