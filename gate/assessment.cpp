#include "gate/assessment.hpp"

#include <algorithm>
#include <bit>

namespace bcast {

ExitStatus exit_status(const Assessment& assessment) {
    const RunState state = assessment.run.record.state;
    if (state == RunState::started || state == RunState::partial) return ExitStatus::interrupted;
    if (assessment.verdict.deviation_count() > 0) return ExitStatus::not_as_expected;
    return assessment.results.checked() == 0 ? ExitStatus::cannot_run : ExitStatus::as_expected;
}

Changes changes_in(const ResultTable& results, const Baseline& baseline, const Verdict& verdict,
                   const Explanation& explanation) {
    const std::vector<Defect> older = baseline.defects();
    std::map<std::string, uint64_t> recorded = baseline.record.counts();
    std::vector<uint64_t> sizes;
    sizes.reserve(older.size());
    for (const Defect& defect : older) sizes.push_back(recorded[defect.id]);
    ChangeTally tally(older, sizes, explanation.list.defects);
    for (Row row = 0; row < results.size(); ++row) {
        const Fate after{results.status(row), results.kind(row).cause};
        const Fate before{static_cast<Status>(std::countr_zero(verdict.allowed[row])), verdict.expected_cause(row)};
        const bool deviates = deviation_of(after, verdict.allowed[row], before.cause).has_value();
        const bool was_seen = verdict.recorded[row] != nullptr || verdict.lines[row] != nullptr;
        tally.add(row, deviates ? shift_between(before, after) : Shift::none,
                  was_seen ? before.status : Status::skipped, verdict.known.recorded[row], after.status,
                  explanation.defect_of[row]);
    }
    return tally.finish();
}

void add_stored_defects(Knowledge& known, const ResultTable& results, const std::vector<Defect>& stored) {
    std::map<std::string, DefectNumber> numbers;
    for (const Defect& defect : known.defects) numbers.emplace(defect.id, numbers.size());
    std::vector<bool> replaced(known.defects.size() + stored.size());
    for (const Defect& defect : stored) {
        const auto [entry, added] = numbers.emplace(defect.id, numbers.size());
        if (added) known.defects.push_back(defect);
        Defect& own = known.defects[entry->second];
        if (added || own.status != defect.status || !(defect.revised || (defect.tested && !own.tested))) continue;
        const std::string link = own.link;
        own = defect;
        own.link = link;
        replaced[entry->second] = true;
    }
    for (Row row = 0; row < results.size(); ++row) {
        DefectNumber& number = known.accounted[row];
        if (results.kind(row).defect.empty() || (number != no_defect && !replaced[number])) continue;
        const auto entry = numbers.find(results.kind(row).defect);
        if (entry != numbers.end() && known.defects[entry->second].status == results.status(row))
            number = entry->second;
    }
}

}  // namespace bcast
