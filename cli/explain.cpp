#include <fmt/core.h>

#include "cli/command.hpp"
#include "defects/findings.hpp"
#include "reports/verdict_text.hpp"
#include "support/text.hpp"

namespace bcast::cli {
namespace {

class Explain : public Command {
public:
    std::vector<Option> options() override {
        return {{"folder", "DIR", &folder_, "A folder of results", true},
                {"--examples", "", &examples_, "End each line with its smallest case and the engine's message"}};
    }

    ExitStatus run(const Context& /*context*/) override {
        for (const StoredRun& run : find_runs(folder_)) {
            if (run.record.state == RunState::started) require_finished(run);
            const ResultTable results = read_results(run);
            fmt::print("# {}: {}{}\n", run.record.target.text(), counts_text(results.counts()),
                       run.record.reason.empty() ? "" : " (" + one_line(run.record.reason, 200) + ")");
            for (const Finding& finding : findings_in(results)) {
                for (const Covering& covering : finding.rules) {
                    const std::string example =
                        examples_
                            ? fmt::format("  # {} {}", results.cases().id(results.cases().simplest(covering.rows)),
                                          one_line(finding.message, 200))
                            : "";
                    fmt::print("{} {} {}{}\n", info(finding.status).name, covering.rows.size(), to_text(covering.rule),
                               example);
                }
            }
        }
        return ExitStatus::as_expected;
    }

private:
    std::string folder_;
    bool examples_ = false;
};

}  // namespace

CommandEntry explain_command() {
    return {"explain",
            "Print rules that cover each target's failures exactly: <status> <count> <rule>",
            {"bcast explain results"},
            std::make_unique<Explain>()};
}

}  // namespace bcast::cli
