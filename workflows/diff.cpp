#include "workflows/diff.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "reports/markdown.hpp"
#include "reports/timings.hpp"
#include "rules/row_index.hpp"
#include "store/pairing.hpp"
#include "support/error.hpp"
#include "workflows/stored_defects.hpp"

namespace bcast {
namespace {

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
        if (std::ranges::any_of(its, has_results)) std::erase_if(its, std::not_fn(has_results));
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

ExplainedResults explained(const Runs& runs) {
    ExplainedResults side{results_of(runs), {}};
    side.explanation = explain_stored(runs, side.results);
    return side;
}

DiffReport diff_results(const std::vector<StoredRun>& older, const std::vector<StoredRun>& newer) {
    const auto old_targets = by_target(older);
    const auto new_targets = by_target(newer);
    require_apart(older, newer);
    std::vector<TargetDiff> diffs;
    std::vector<TargetName> paired;
    for (const Runs& runs : new_targets) {
        const auto old_name = partner_of(name_of(runs), names_of(old_targets), names_of(new_targets));
        const auto partner =
            std::ranges::find_if(old_targets, [&](const Runs& each) { return name_of(each) == old_name; });
        if (old_name) paired.push_back(*old_name);
        const RunRecord& record = runs.front()->record;
        if (!old_name || !partner->front()->record.has_results()) {
            if (record.has_results()) diffs.push_back({{}, record.target});
        } else if (record.has_results()) {
            diffs.push_back({old_name, record.target, difference(explained(*partner), explained(runs))});
        } else {
            diffs.push_back(
                {old_name, record.target, {}, "**Broken: the target no longer runs.** " + code(record.reason)});
        }
    }
    if (std::ranges::none_of(diffs, [](const TargetDiff& each) {
            return !each.loss.empty() || (each.difference && each.difference->compared > 0);
        }))
        throw InputError("nothing to compare: the two folders have no case on the same device");
    for (const Runs& runs : old_targets) {
        const TargetName& name = name_of(runs);
        if (!runs.front()->record.has_results() || std::ranges::contains(paired, name)) continue;
        const auto is_alike = [&](const Runs& other) {
            return name_of(other).engine == name.engine && name_of(other).device == name.device;
        };
        diffs.push_back(
            {name,
             {},
             {},
             std::ranges::any_of(new_targets, is_alike) ? "" : "**Broken: the target was not run again.**"});
    }
    return diff_report(diffs);
}

}  // namespace

DiffReport diff(const Path& older, const Path& newer) {
    const bool timed_before = !files_named(older, timings_file).empty();
    if (!timed_before || files_named(newer, timings_file).empty())
        return diff_results(find_runs(older), find_runs(newer));
    DiffReport timings = timings_diff(read_timings(older), read_timings(newer));
    if (files_named(older, record_file).empty() && files_named(newer, record_file).empty()) return timings;
    const DiffReport results = diff_results(find_runs(older), find_runs(newer));
    return {results.markdown + "\n" + timings.markdown, results.worse || timings.worse};
}

}  // namespace bcast
