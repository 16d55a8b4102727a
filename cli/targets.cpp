#include <fmt/core.h>

#include "cli/command.hpp"
#include "runners/supervisor/worker_process.hpp"

namespace bcast::cli {
namespace {

std::string state_of(const Target& target) {
    try {
        return "ready: " + entry_in(WorkerProcess(target, {}).describe(), "device");
    } catch (const Unavailable& error) {
        return std::string("cannot run here: ") + error.what();
    } catch (const WorkerError& error) {
        return std::string("broken: ") + error.what();
    }
}

class Targets : public Command {
public:
    std::vector<Option> options() override { return {}; }

    bool runs_engines() const override { return true; }

    ExitStatus run(const Context& context) override {
        const std::vector<Target> targets =
            context.installation.adapted.empty() ? context.installation.targets() : context.installation.adapted;
        size_t width = 0;
        for (const Target& target : targets) width = std::max(width, target.name.text().size());
        for (const Target& target : targets) fmt::print("{:{}}  {}\n", target.name.text(), width, state_of(target));
        if (targets.empty())
            fmt::print(stderr, "No engine is installed. Add one, as in: scripts/engine opencv 4.13.0\n");
        return ExitStatus::as_expected;
    }
};

}  // namespace

CommandEntry targets_command() {
    return {"targets",
            "List every target, and why it cannot run here if it cannot",
            {"bcast targets"},
            std::make_unique<Targets>()};
}

}  // namespace bcast::cli
