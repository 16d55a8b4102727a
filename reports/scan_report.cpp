#include "reports/scan_report.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "reports/markdown.hpp"
#include "support/text.hpp"

namespace bcast {
namespace {

Status status_of(const ModelNode& node, const ScannedTarget& target) {
    Status worst = Status::pass;
    for (const std::string& id : node.ids) worst = std::min(worst, target.cases.at(id).outcome.status);
    return worst;
}

std::string failures_of(const ModelNode& node, const std::vector<const ScannedTarget*>& targets) {
    std::string text;
    std::vector<std::string> working;
    for (const ScannedTarget* target : targets) {
        if (status_of(node, *target) == Status::pass) working.push_back(code(target->name));
        for (const std::string& id : node.ids) {
            const auto& [outcome, known, rerun] = target->cases.at(id);
            if (!is_failure(outcome.status)) continue;
            text += fmt::format("- **{}** on {}{}{}\n  - Rerun: {}\n", info(outcome.status).name, code(target->name),
                                known ? " (known)" : "", outcome.detail.empty() ? "" : ": " + code(outcome.detail),
                                code(rerun));
        }
    }
    if (text.empty()) return text;
    if (targets.size() > 1)
        text += working.empty() ? "- Works on none of these targets.\n" : "- Works on " + join(working, ", ") + ".\n";
    return fmt::format("\n### {} {}\n\n{}", node.op, code(node.name), text);
}

}  // namespace

std::string scan_report(const std::string& model_name, const ModelCases& model,
                        const std::vector<ScannedTarget>& targets) {
    const auto checked = static_cast<size_t>(
        std::count_if(model.nodes.begin(), model.nodes.end(), [](const ModelNode& node) { return !node.ids.empty(); }));
    std::string text =
        fmt::format("# Broadcasts of {}\n\n{}, of which {} could not be checked.\n\n", code(model_name),
                    counted(model.nodes.size(), "elementwise node"), grouped(model.nodes.size() - checked));
    std::vector<const ScannedTarget*> ran;
    for (const ScannedTarget& target : targets) {
        if (!target.unavailable.empty()) {
            text += fmt::format("- {} cannot run here: {}\n", code(target.name), code(target.unavailable));
            continue;
        }
        ran.push_back(&target);
        const auto count = [&](Status status) {
            return static_cast<size_t>(std::count_if(
                model.nodes.begin(), model.nodes.end(),
                [&](const ModelNode& node) { return !node.ids.empty() && status_of(node, target) == status; }));
        };
        const size_t right = count(Status::pass);
        const size_t skipped = count(Status::skipped);
        text += fmt::format("- {}: **{} not right**, {} right, {}from {}\n", code(target.name),
                            grouped(checked - right - skipped), grouped(right),
                            skipped == 0 ? "" : fmt::format("**{} not run** for lack of memory, ", grouped(skipped)),
                            counted(target.cases.size(), "distinct case"));
    }
    for (const std::string& note : model.notes) text += "- " + code(note) + "\n";

    std::string failures;
    std::string unchecked;
    for (const ModelNode& node : model.nodes) {
        failures += failures_of(node, ran);
        for (const ScannedTarget* target : ran) {
            if (status_of(node, *target) == Status::skipped)
                unchecked +=
                    fmt::format("- {} {}, on {}: too little memory\n", node.op, code(node.name), code(target->name));
        }
        if (!node.unchecked.empty())
            unchecked += fmt::format("- {} {}{}: {}\n", node.op, code(node.name),
                                     node.ids.empty() ? "" : ", for one of the extents tried", code(node.unchecked));
    }
    return text + (failures.empty() ? "" : "\n## Failing nodes\n" + failures) +
           (unchecked.empty() ? "" : "\n## Unchecked nodes\n\n" + unchecked);
}

}  // namespace bcast
