#include "reports/diff_report.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "gate/difference.hpp"
#include "reports/markdown.hpp"
#include "reports/target_report.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace bcast {
namespace {

/// GitHub refuses a comment of more than 65,536 characters.
constexpr size_t most_characters = 50000;
constexpr size_t rules_a_change = 5;

using Runs = std::vector<const StoredRun*>;

/// The runs of one target: usually one, but shards and suites may lie in several folders.
std::vector<Runs> by_target(const std::vector<StoredRun>& runs) {
    std::vector<Runs> targets;
    for (const StoredRun& run : runs) {
        require_finished(run);
        if (targets.empty() || targets.back().front()->record.target != run.record.target) targets.emplace_back();
        targets.back().push_back(&run);
    }
    const auto has_results = [](const StoredRun* run) { return run->record.has_results(); };
    for (Runs& its : targets) {
        if (std::any_of(its.begin(), its.end(), has_results)) std::erase_if(its, std::not_fn(has_results));
    }
    return targets;
}

const TargetName& name_of(const Runs& runs) {
    return runs.front()->record.target;
}

std::vector<TargetName> names_of(const std::vector<Runs>& targets) {
    std::vector<TargetName> names;
    std::transform(targets.begin(), targets.end(), std::back_inserter(names), name_of);
    return names;
}

ResultTable results_of(const Runs& runs) {
    ResultTable table;
    std::vector<Row> ends;
    for (const StoredRun* run : runs) {
        read_results(*run, table);
        ends.push_back(table.size());
    }
    const auto run_of = [&](Row row) { return runs[std::upper_bound(ends.begin(), ends.end(), row) - ends.begin()]; };
    const RowIndex index(table.cases());
    for (Row row = ends.front(); row < table.size(); ++row) {
        const Row first = *index.find(table.cases().id(row));
        if (run_of(first) == run_of(row) ||
            (table.kind(first).suite != table.kind(row).suite && table.status(first) == table.status(row)))
            continue;
        throw InputError(fmt::format("{} and {} are two runs of the same cases on {}; name one of them",
                                     run_of(first)->folder.string(), run_of(row)->folder.string(),
                                     name_of(runs).text()));
    }
    return table;
}

void require_apart(const std::vector<StoredRun>& older, const std::vector<StoredRun>& newer) {
    for (const StoredRun& before : older) {
        for (const StoredRun& after : newer) {
            if (equivalent(before.folder, after.folder))
                throw InputError(fmt::format("both OLD and NEW hold {}, which would be compared with itself",
                                             after.folder.string()));
        }
    }
}

std::string gaps_text(const Difference& changes, const std::string& name) {
    std::string text;
    if (changes.only_old > 0)
        text += fmt::format("- **{} ran before and not on {}.**\n", counted(changes.only_old, "case"), name);
    if (changes.only_new > 0) {
        text += fmt::format(
            "- {} ran on {} and not before{}.\n", counted(changes.only_new, "case"), name,
            changes.only_new_failing > 0 ? fmt::format(", **and {} failed**", grouped(changes.only_new_failing)) : "");
    }
    if (changes.not_applicable > 0)
        text += fmt::format("- {} did not apply to {} or to the older target.\n",
                            counted(changes.not_applicable, "case"), name);
    return text;
}

std::string heading_of(const Change& change) {
    constexpr std::array<std::string_view, 4> trends{"Broken", "Changed", "Fixed", "Another kernel"};
    const bool moved = change.trend == Trend::moved;
    const bool to_reference = moved && lower(change.after).find("ref") != std::string::npos &&
                              lower(change.before).find("ref") == std::string::npos;
    return fmt::format("**{}{}: {}**, {} to {}{}", trends[static_cast<size_t>(change.trend)],
                       change.trend == Trend::changed && change.worse ? " for the worse"
                       : to_reference                                 ? ", a reference one"
                                                                      : "",
                       counted(change.count, "case"), moved ? code(change.before) : change.before,
                       moved ? code(change.after) : change.after,
                       change.trend == Trend::broken ? ". Of those that did not fail before:" : "");
}

std::string changes_text(const Difference& difference, const ResultTable& newer, size_t room) {
    std::string text;
    for (const Change& change : difference.changes) {
        std::string part = "\n" + heading_of(change) + "\n\n";
        for (size_t i = 0; i < std::min(change.rules.size(), rules_a_change); ++i) {
            const Covering& covering = change.rules[i];
            part += rule_item(covering) +
                    (covering.rule.single_case() != nullptr
                         ? ""
                         : ", such as " + code(newer.cases().id(newer.cases().simplest(covering.rows)))) +
                    "\n";
        }
        if (change.rules.size() > rules_a_change)
            part += fmt::format("- and {}\n", counted(change.rules.size() - rules_a_change, "more rule"));
        if (text.size() + part.size() > room)
            return text + fmt::format("\nAnd {}.\n", counted(&difference.changes.back() - &change + 1, "more change"));
        text += part;
    }
    return text;
}

}  // namespace

std::optional<TargetName> partner_of(const TargetName& name, const std::vector<TargetName>& older,
                                     const std::vector<TargetName>& newer) {
    const auto closeness = [&](const TargetName& other) {
        if (other.device != name.device) return 0;
        if (other.engine == name.engine) return other == name ? 4 : other.version == name.version ? 3 : 2;
        // Another engine is meant only if it has no successor of its own.
        return std::any_of(newer.begin(), newer.end(),
                           [&](const TargetName& each) { return each.engine == other.engine; })
                   ? 0
                   : 1;
    };
    std::vector<TargetName> best;
    for (const TargetName& other : older) {
        const int bar = best.empty() ? 1 : closeness(best.front());
        if (closeness(other) > bar) best.clear();
        if (closeness(other) >= bar) best.push_back(other);
    }
    if (best.size() > 1) {
        throw InputError(fmt::format("{} could be compared with {} or {}; name one target's folder as OLD", name.text(),
                                     best[0].text(), best[1].text()));
    }
    return best.empty() ? std::nullopt : std::optional(best.front());
}

DiffReport diff_report(const std::vector<StoredRun>& older, const std::vector<StoredRun>& newer) {
    const auto old_targets = by_target(older);
    const auto new_targets = by_target(newer);
    require_apart(older, newer);
    DiffReport report;
    bool incomplete = false;
    std::string body;
    std::string gaps;
    std::vector<const Runs*> paired;
    uint64_t compared = 0;
    for (const Runs& runs : new_targets) {
        const std::string name = code(name_of(runs).text());
        const auto old_name = partner_of(name_of(runs), names_of(old_targets), names_of(new_targets));
        const auto found = std::find_if(old_targets.begin(), old_targets.end(),
                                        [&](const Runs& each) { return name_of(each) == old_name; });
        const Runs* partner = found == old_targets.end() ? nullptr : &*found;
        paired.push_back(partner);
        if (partner == nullptr || !partner->front()->record.has_results()) {
            if (runs.front()->record.has_results()) gaps += fmt::format("- {} has no older results.\n", name);
            continue;
        }
        body += fmt::format("\n### {} to {}\n\n", code(name_of(*partner).text()), name);
        if (!runs.front()->record.has_results()) {
            report.worse = true;
            body += fmt::format("**Broken: the target no longer runs.** {}\n", code(runs.front()->record.reason));
            continue;
        }
        const ResultTable new_results = results_of(runs);
        const Difference changes = difference(results_of(*partner), new_results);
        compared += changes.compared;
        report.worse = report.worse || changes.is_worse();
        body += fmt::format("{} compared{}.\n", counted(changes.compared, "case"),
                            changes.changes.empty() ? ", and none changed" : "");
        body += changes_text(changes, new_results, most_characters / new_targets.size());
        incomplete = incomplete || changes.has_gaps();
        gaps += gaps_text(changes, name);
    }
    if (compared == 0 && !report.worse)
        throw InputError("nothing to compare: the two folders have no case on the same device");
    for (const Runs& runs : old_targets) {
        if (!runs.front()->record.has_results() || std::find(paired.begin(), paired.end(), &runs) != paired.end())
            continue;
        const TargetName& name = name_of(runs);
        const auto is_alike = [&](const Runs& other) {
            return name_of(other).engine == name.engine && name_of(other).device == name.device;
        };
        if (std::any_of(new_targets.begin(), new_targets.end(), is_alike)) {
            gaps += fmt::format("- {} has no newer results.\n", code(name.text()));
        } else {
            report.worse = true;
            body += fmt::format("\n### {}\n\n**Broken: the target was not run again.**\n", code(name.text()));
        }
    }
    report.markdown =
        fmt::format("## Broadcasting: {}\n", report.worse   ? "something got worse"
                                             : incomplete   ? "no verdict, since the two sides ran different cases"
                                             : gaps.empty() ? "nothing got worse"
                                                            : "nothing got worse where both ran") +
        body + (gaps.empty() ? "" : "\n### Not compared\n\n" + gaps);
    report.worse = report.worse || incomplete;
    return report;
}

}  // namespace bcast
