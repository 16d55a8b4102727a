#include "workflows/confirm.hpp"

#include <fmt/core.h>

#include "cli/shared_options.hpp"
#include "support/error.hpp"
#include "workflows/run.hpp"

namespace bcast::cli {
namespace {

class Confirm : public Command {
public:
    std::vector<Option> options() override { return {{"folder", "DIR", &folder_, "A folder of results", true}}; }

    bool runs_engines() const override { return true; }

    ExitStatus run(const Context& context) override {
        ExitStatus status = ExitStatus::as_expected;
        for (const StoredRun& run : find_runs(folder_)) {
            if (run.record.state == RunState::started) require_finished(run);
            if (run.record.state == RunState::imported)
                throw InputError(
                    fmt::format("{} holds imported results, whose target cannot run", run.folder.string()));
            const std::vector<Result> failures = failures_to_confirm(run);
            if (failures.empty()) {
                fmt::print("{} has no failure to confirm\n", run.record.target.text());
                continue;
            }
            const Target target = target_of(run, context.installation);
            for (const Confirmation& each : confirm(failures, target, context.installation)) {
                fmt::print("{}\n", each.text(target.name));
                if (each.verdict >= Confirmation::Verdict::unconfirmed) status = ExitStatus::not_as_expected;
            }
            std::fflush(stdout);
        }
        return status;
    }

private:
    std::string folder_;
};

}  // namespace

CommandEntry confirm_command() {
    return {"confirm",
            "Show with standalone programs that failures are the engine's; exit with 1 if one does not show",
            {"bcast confirm results"},
            std::make_unique<Confirm>()};
}

}  // namespace bcast::cli
