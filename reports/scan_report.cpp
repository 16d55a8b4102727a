#include "reports/scan_report.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "reports/markdown.hpp"
#include "support/text.hpp"

namespace bcast {
namespace {

std::string named(const NodeName& node) {
    return plain(node.op) + " " + code(node.name);
}

std::string whole_text(const WholeFailure& whole) {
    const Status status = whole.outcome.status;
    if (status == Status::not_applicable)
        return fmt::format("  - The model itself was not tried, since {}. Its nodes are judged by their cases alone.\n",
                           plain(whole.outcome.detail));
    const char* happens = status == Status::skipped    ? "was not tried"
                          : status == Status::crash    ? "crashes"
                          : status == Status::timeout  ? "hangs"
                          : status == Status::unstable ? "damages memory"
                          : is_silently_wrong(status)  ? "gives a wrong result"
                                                       : "is refused";
    std::string text =
        fmt::format("  - **The whole model {}**{}: {}\n", happens,
                    whole.extents.empty() ? "" : " at " + code(whole.extents), code(whole.outcome.detail));
    if (whole.has_seeded_integers && status != Status::skipped)
        text += "  - Its integer inputs were seeded, and may not suit it. Give real ones with `--input`.\n";
    if (whole.first_at) {
        text += fmt::format("  - It first goes wrong at {}{}.\n", named(*whole.first_at),
                            whole.first_at->broadcasts ? "" : ", which is not a matter of broadcasting");
    } else if (status != Status::skipped) {
        text += "  - No one node brings that about, so it is not a matter of broadcasting.\n";
    }
    return text;
}

std::string summary_of(const ScannedTarget& target) {
    if (!target.unavailable.empty())
        return fmt::format("- {} cannot run here: {}\n", code(target.name), code(target.unavailable));
    const auto count = [&](auto test) { return static_cast<size_t>(std::ranges::count_if(target.nodes, test)); };
    const size_t failing = count([](const NodeVerdict& each) { return is_failure(each.outcome.status); });
    const size_t not_run =
        count([](const NodeVerdict& each) { return !is_failure(each.outcome.status) && !each.unchecked.empty(); });
    const size_t by_case = count([](const NodeVerdict& each) { return each.by_case_alone; });
    std::string text = fmt::format("- {}: **{} not right**, {} right{}{}\n", code(target.name), grouped(failing),
                                   grouped(target.nodes.size() - failing - not_run),
                                   not_run == 0 ? "" : fmt::format(", **{} not run**", grouped(not_run)),
                                   target.whole ? "" : ". The whole model runs.");
    if (target.whole) text += whole_text(*target.whole);
    if (by_case > 0 && !(target.whole && target.whole->outcome.status == Status::not_applicable))
        text += fmt::format("  - Judged by a case alone, and not in the model: {}.\n", counted(by_case, "node"));
    if (target.overruled > 0)
        text += fmt::format("  - {} of {} failed, in a way that the model's own nodes do not.\n",
                            grouped(target.overruled), counted(target.cases, "stand-in case"));
    return text;
}

std::string failure_text(const std::string& target, const NodeVerdict& node) {
    const Outcome& outcome = node.outcome;
    std::string text =
        fmt::format("- **{}** on {}{}{}\n", info(outcome.status).name, code(target), node.is_known ? " (known)" : "",
                    outcome.detail.empty() ? "" : ": " + code(outcome.detail));
    if (!node.is_in_place && !node.by_case_alone && is_silently_wrong(outcome.status))
        text += "  - That is its case, on values that show a wrong index. The model's own values hid it in this run.\n";
    if (!node.defect.empty()) text += fmt::format("  - Defect {}: {}\n", code(node.defect), plain(node.title));
    std::vector<std::string> others;
    std::transform(node.right_on.begin(), node.right_on.end(), std::back_inserter(others), code);
    if (!others.empty()) text += "  - By their expected files, these do not have it: " + join(others, ", ") + "\n";
    if (!node.rerun.empty()) text += "  - Rerun: " + code(node.rerun) + "\n";
    return text;
}

/// Nodes that meet the same defects are told once.
std::string failing_nodes(const ScannedModel& model) {
    std::vector<std::pair<std::string, std::vector<std::string>>> groups;
    std::map<std::string, size_t> group_of;
    for (size_t i = 0; i < model.nodes.size(); ++i) {
        std::string text;
        std::string key;
        std::vector<std::string> working;
        for (const ScannedTarget& target : model.targets) {
            if (!target.unavailable.empty()) continue;
            const NodeVerdict& node = target.nodes[i];
            if (node.outcome.status == Status::pass && node.unchecked.empty()) working.push_back(code(target.name));
            if (!is_failure(node.outcome.status)) continue;
            text += failure_text(target.name, node);
            key += target.name + model.nodes[i].op + (node.defect.empty() ? model.nodes[i].name : node.defect) +
                   (node.is_in_place ? "+" : "-");
        }
        if (text.empty()) continue;
        if (model.targets.size() > 1)
            text +=
                working.empty() ? "- Works on none of these targets.\n" : "- Works on " + join(working, ", ") + ".\n";
        const auto [group, is_new] = group_of.emplace(key, groups.size());
        is_new ? groups.push_back({fmt::format("\n### {}\n\n{}", named(model.nodes[i]), text), {}})
               : groups[group->second].second.push_back(code(model.nodes[i].name));
    }
    std::string text;
    for (const auto& [first, others] : groups)
        text += first + (others.empty() ? "" : "- Likewise: " + join(others, ", ") + "\n");
    return text;
}

std::vector<std::string> unchecked_nodes(const ScannedModel& model) {
    std::vector<std::string> lines;
    for (size_t i = 0; i < model.nodes.size(); ++i) {
        std::vector<std::string> targets;
        std::string why;
        for (const ScannedTarget& target : model.targets) {
            if (!target.unavailable.empty() || target.nodes[i].unchecked.empty()) continue;
            targets.push_back(code(target.name));
            why = target.nodes[i].unchecked;
        }
        if (!targets.empty())
            lines.push_back(fmt::format("- {}{}: {}\n", named(model.nodes[i]),
                                        targets.size() < model.targets.size() ? ", on " + join(targets, ", ") : "",
                                        code(why)));
    }
    return lines;
}

}  // namespace

std::string summary_text(const ScannedModel& model) {
    std::string text;
    for (const ScannedTarget& target : model.targets) text += summary_of(target);
    for (const Parting& parting : model.partings) {
        text += fmt::format("- {} and {} **give other results**{}{}.\n", code(parting.one), code(parting.other),
                            parting.first_at
                                ? ", and first part at " + named(*parting.first_at) +
                                      (parting.first_at->broadcasts ? "" : ", which is not a matter of broadcasting")
                                : "",
                            parting.may_be_rounding ? ". Rounding can do that there" : "");
    }
    if (!model.agrees_with.empty())
        text += fmt::format("- Its result agrees with that of {}.\n", code(model.agrees_with));
    return text;
}

std::string scan_report(const ScannedModel& model) {
    const std::vector<std::string> unchecked = unchecked_nodes(model);
    std::string text = fmt::format("# Broadcasts of {}\n\n{}, of which {} could not be checked.\n\n", code(model.name),
                                   counted(model.nodes.size(), "broadcasting node"), grouped(unchecked.size()));
    text += summary_text(model);
    for (const std::string& note : model.notes) text += "- " + code(note) + "\n";
    const std::string failures = failing_nodes(model);
    return text + (failures.empty() ? "" : "\n## Failing nodes\n" + failures) +
           (unchecked.empty() ? "" : "\n## Unchecked nodes\n\n" + join(unchecked, ""));
}

std::string mending_report(const std::vector<Mending>& mendings) {
    std::string text = "\n## Mending\n\n";
    for (const auto& [node, how] : mendings)
        text +=
            fmt::format("- {}: {}\n", named(node), how.empty() ? "**cannot be mended**; no rewrite of it works" : how);
    return text;
}

}  // namespace bcast
