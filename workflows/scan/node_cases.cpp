#include "workflows/scan/node_cases.hpp"

#include <algorithm>

#include "reports/rerun.hpp"
#include "semantics/case_id.hpp"
#include "workflows/relatives.hpp"

namespace bcast {

NodeCases::NodeCases(const std::vector<std::string>& ids, const Target& target, const ScanOptions& options)
    : target_(target), options_(options) {
    std::vector<Case> cases;
    std::transform(ids.begin(), ids.end(), std::back_inserter(cases),
                   [](const std::string& id) { return parse_case(id); });
    if (cases.empty()) return;
    const FinishedRun finished = run_target(target, {{loose_suite(std::move(cases))}}, options.run,
                                            options.out / target.name.text(), options.command);
    if (finished.run.record.state == RunState::partial) throw Interrupted();
    for (ResultReader reader(finished.run); const Result* result = reader.next();)
        results_[result->id] = result->outcome;
}

const Outcome* NodeCases::outcome_of(const std::string& id) const {
    const auto found = results_.find(id);
    return found == results_.end() ? nullptr : &found->second;
}

void NodeCases::name_defects(std::vector<NodeVerdict>& nodes) const {
    BatchJudge judge(target_, options_.run.worker, false);
    ResultTable table;
    std::map<Row, Result> failures;
    std::map<std::string, std::optional<Row>> rows;
    for (const NodeVerdict& node : nodes) {
        if (!is_failure(node.outcome.status) || node.case_id.empty() ||
            !rows.emplace(node.case_id, std::nullopt).second)
            continue;
        const Outcome* seen = outcome_of(node.case_id);
        const Result result{node.case_id, seen != nullptr ? *seen : judge.judge(parse_case(node.case_id)), "",
                            std::string(loose_cases)};
        if (!is_failure(result.outcome.status) || result.outcome.status == Status::wrong_type) continue;
        failures[*(rows[node.case_id] = table.size())] = result;
        table.add(result);
    }
    if (failures.empty()) return;
    const Baseline baseline = load_baseline(options_.expected, target_.name);
    const Verdict verdict = gate(table, baseline, suite_membership(options_.installation.suites()));
    const Explanation explanation =
        explain_failures(table, verdict.known, {&target_, options_.run}, [&](const Rows&) { return failures; });
    const Relatives relatives(options_.expected, target_.name, true);
    RunRecord record = record_for(target_, {});
    record.state = RunState::complete;
    record.rerun_options = options_.run.as_typed;
    std::map<std::string, std::vector<std::string>> right_on;
    for (NodeVerdict& node : nodes) {
        const auto row =
            is_failure(node.outcome.status) && rows.contains(node.case_id) ? rows[node.case_id] : std::nullopt;
        if (!row) continue;
        const Defect& defect = explanation.list.defects[explanation.defect_of[*row]];
        const auto is_it = [&](const Defect& each) { return each.id == defect.id; };
        node.defect = defect.id;
        node.title = defect.title;
        node.is_known = allows(verdict.allowed[*row], failures[*row].outcome.status) ||
                        std::ranges::any_of(verdict.known.defects, is_it);
        node.rerun = rerun_command(record, expected_option(baseline, options_.installation), {&failures[*row], 1});
        if (!right_on.contains(defect.id)) {
            for (const TargetName& each : relatives.standing_of(defect, baseline).right)
                right_on[defect.id].push_back(each.text());
        }
        node.right_on = right_on[defect.id];
    }
}

}  // namespace bcast
