#include "workflows/stored_defects.hpp"

#include <algorithm>

#include "defects/defects_file.hpp"

namespace bcast {

DefectList stored_defects(RunList runs) {
    DefectList all;
    for (const StoredRun* run : runs) {
        const std::optional<DefectList> list = read_defects(run->folder);
        // Each shard has its own names for the same defects.
        if (!list || (run->record.shard.count > 1 && runs.size() > 1)) continue;
        std::ranges::copy_if(list->defects, std::back_inserter(all.defects),
                             [&](const Defect& each) { return all.find(each.id) == nullptr; });
        all.also_seen.insert(all.also_seen.end(), list->also_seen.begin(), list->also_seen.end());
        all.experiments += list->experiments;
        if (all.limit.empty()) all.limit = list->limit;
    }
    return all;
}

Explanation explain_stored(RunList runs, const ResultTable& results) {
    return explain_stored(runs, results,
                          {{}, std::vector(results.size(), no_defect), std::vector(results.size(), no_defect)},
                          stored_defects(runs), {});
}

Explanation explain_stored(RunList runs, const ResultTable& results, const Knowledge& known, const DefectList& stored,
                           const EngineAtHand& engine) {
    std::optional<Knowledge> more;
    if (!stored.defects.empty()) add_stored_defects(more.emplace(known), results, stored.defects);
    Explanation explanation = explain_failures(results, more ? *more : known, engine,
                                               [&](const Rows& rows) { return read_rows(runs, rows); });
    DefectList& list = explanation.list;
    list.also_seen.insert(list.also_seen.begin(), stored.also_seen.begin(), stored.also_seen.end());
    list.experiments += stored.experiments;
    if (!stored.limit.empty()) list.limit = stored.limit;
    return explanation;
}

}  // namespace bcast
