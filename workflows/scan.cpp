#include "workflows/scan.hpp"

#include <algorithm>
#include <set>

#include "reports/rerun.hpp"
#include "semantics/case_id.hpp"

namespace bcast {

std::vector<std::string> distinct_ids(const ModelCases& model) {
    std::set<std::string_view> seen;
    std::vector<std::string> ids;
    for (const ModelNode& node : model.nodes) {
        std::copy_if(node.ids.begin(), node.ids.end(), std::back_inserter(ids),
                     [&](const std::string& id) { return seen.insert(id).second; });
    }
    return ids;
}

ScannedTarget scan_target(const Target& target, const ModelCases& model, const RunOptions& options,
                          const Baseline& baseline, std::string_view expected_option, const Path& folder,
                          const std::string& command) {
    std::vector<Case> cases;
    for (const std::string& id : distinct_ids(model)) cases.push_back(parse_case(id));
    const FinishedRun finished = run_target(target, {{loose_suite(std::move(cases))}}, options, folder, command);
    if (finished.run.record.state == RunState::partial) throw Interrupted();
    ScannedTarget scanned{target.name.text(), finished.run.record.reason, {}};

    // A model's shapes are in no suite, so a failure is known if a defect's condition or any rule of format 1 foretells
    // it.
    std::vector<StatusSet> foretold(finished.results().size());
    for (const auto& [suite, section] : baseline.expected.sections) {
        const std::vector<uint32_t> firsts = first_matches(finished.results().cases(), section.expectations);
        for (Row row = 0; row < firsts.size(); ++row) {
            if (firsts[row] < section.expectations.size()) foretold[row] |= section.expectations[firsts[row]].statuses;
        }
    }
    const std::vector<Defect> defects = baseline.defects();
    ResultReader reader(finished.run);
    for (Row row = 0; row < foretold.size(); ++row) {
        const Result& result = *reader.next();
        const Recorded* recorded = baseline.record.find(result.id);
        const bool known = recorded != nullptr ? allows(recorded->statuses, result.outcome.status)
                                               : allows(foretold[row], result.outcome.status) ||
                                                     known_by_condition(defects, finished.results(), row) != no_defect;
        scanned.cases[result.id] = {result.outcome, known,
                                    rerun_command(finished.run.record, expected_option, {&result, 1})};
    }
    return scanned;
}

ExitStatus exit_status(const ScannedTarget& target) {
    const auto any = [&](auto test) {
        return std::any_of(target.cases.begin(), target.cases.end(),
                           [&](const auto& entry) { return test(entry.second.outcome.status); });
    };
    if (any(is_failure)) return ExitStatus::not_as_expected;
    return target.cases.empty() || any(is_left_out) ? ExitStatus::cannot_run : ExitStatus::as_expected;
}

}  // namespace bcast
