#include "defects/portrait.hpp"

#include <algorithm>
#include <set>

#include "defects/title.hpp"
#include "defects/variations.hpp"
#include "semantics/case_id.hpp"
#include "semantics/cause.hpp"
#include "support/error.hpp"

namespace bcast {
namespace {

constexpr size_t most_twins = 4;

bool differs_in_op_alone(const Case& one, const Case& other) {
    return one.type() == other.type() && one.operands.size() == other.operands.size() &&
           one.count(Source::constant) == other.count(Source::constant) &&
           (one.op->form == Form::stretch) == (other.op->form == Form::stretch);
}

/// One for each aspect that matters, and only where the condition says that it should pass.
std::vector<Twin> twins_of(const Group& group, const Evidence& evidence) {
    const Case witness = evidence.case_at(group.witness);
    const Status status = evidence.kind(group.witness).status;
    std::vector<Twin> twins;
    std::set<std::string> aspects;
    const auto is_foreign = [](const auto& key) { return find_named(key_table(), key.first) == nullptr; };
    if (std::ranges::any_of(witness.keys, is_foreign) || !witness.main_operand().foreign_type.empty()) return twins;
    for (const bool must_be_outside : {true, false}) {
        for (const Variation& step : one_step_from(witness)) {
            const auto row = evidence.find(to_id(step.item));
            // Shapes that are rightly refused show nothing of a defect of valid ones.
            const bool is_comparable = step.item.output_shape() || status == Status::accepted_invalid;
            if (!row || evidence.kind(*row).status != Status::pass || !is_comparable ||
                (step.aspect == "op" && !differs_in_op_alone(witness, step.item)) ||
                (must_be_outside && group.holds(*row)))
                continue;
            if (twins.size() < most_twins && aspects.insert(step.aspect).second)
                twins.push_back({to_id(step.item), step.difference});
        }
        if (!twins.empty()) break;
    }
    return twins;
}

std::vector<const Op*> ops_of(const Group& group, const Evidence& evidence) {
    std::set<Evidence::Code> codes;
    std::vector<const Op*> ops;
    for (const Rows* rows : {&group.failures, &group.owned}) {
        for (const Row row : *rows) {
            if ((group.holds(row) || row == group.witness) && codes.insert(evidence.code(0, row)).second)
                ops.push_back(evidence.case_at(row).op);
        }
    }
    if (ops.empty()) ops.push_back(evidence.case_at(group.witness).op);
    std::ranges::sort(ops);
    return ops;
}

/// Whether the witness's cause is that of most failures whose values tell one.
bool is_typical(const Group& group, const Evidence& evidence) {
    int64_t lead = 0;
    for (const Row row : group.failures) {
        const std::string& cause = evidence.kind(row).cause;
        lead += cause == evidence.kind(group.witness).cause      ? 1
                : kind_of_cause(cause) == CauseKind::unexplained ? 0
                                                                 : -1;
    }
    // Strides fit the whole output, while a vaguer cause that only an experiment showed may be chance.
    return lead > 0 || (lead == 0 && kind_of_cause(evidence.kind(group.witness).cause) == CauseKind::strides);
}

Defect sketch(const Group& group, const Evidence& evidence) {
    Defect defect{"", "", evidence.kind(group.witness).status};
    defect.witness = evidence.id(group.witness);
    defect.when = group.learned.rule;
    defect.tested = group.tested;
    defect.fresh = group.fresh;
    defect.found_now = true;
    for (const Rows& rows : {Rows{group.witness}, group.failures, group.owned}) {
        for (const Row row : rows) {
            const std::string& cause = evidence.kind(row).cause;
            if (!cause.empty() && !std::ranges::contains(defect.causes, cause)) defect.causes.push_back(cause);
        }
    }
    // It is said only where it makes a difference.
    defect.when.any_run = false;
    const RowFlags held = evidence.holds(defect.when);
    defect.when.any_run = std::ranges::any_of(group.failures, [&](Row row) { return group.holds(row) && !held[row]; });
    return defect;
}

}  // namespace

std::vector<Defect> portray(const std::vector<Group>& groups, const Evidence& evidence, Lab& lab,
                            const ResultsOfRows& results_of) {
    std::vector<Defect> defects;
    std::vector<std::string> ids;
    Rows examples;
    for (const Group& group : groups) {
        Defect& defect = defects.emplace_back(sketch(group, evidence));
        defect.twins = twins_of(group, evidence);
        const bool is_from_run = std::ranges::contains(group.failures, group.witness);
        examples.push_back(is_from_run ? group.witness : simplest_of(evidence, group.failures));
        if (!is_from_run) ids.push_back(defect.witness);
        for (const Twin& twin : defect.twins) ids.push_back(twin.id);
    }
    std::ranges::sort(ids);
    ids.erase(std::unique(ids.begin(), ids.end()), ids.end());
    const std::vector<std::optional<Outcome>> verdicts = lab.confirm(ids);
    const auto verdict_on = [&](const std::string& id) {
        const auto found = std::lower_bound(ids.begin(), ids.end(), id);
        return found != ids.end() && *found == id ? verdicts[found - ids.begin()] : std::nullopt;
    };
    const std::map<Row, Result> results = results_of(examples);
    for (size_t i = 0; i < defects.size(); ++i) {
        Defect& defect = defects[i];
        // An experiment is one glance. If it does not hold up, a failure of the run stands in.
        const auto verdict = examples[i] == groups[i].witness ? std::nullopt : verdict_on(defect.witness);
        const bool holds_up = verdict && verdict->status == defect.status;
        defect.shown = holds_up ? *verdict : results.at(examples[i]).outcome;
        if (!holds_up) defect.witness = results.at(examples[i]).id;
        if (!holds_up && examples[i] != groups[i].witness) defect.twins.clear();
        std::erase_if(defect.twins,
                      [&](const Twin& twin) { return verdict_on(twin.id).value_or(Outcome()).status != Status::pass; });
        defect.id = id_for(defect);
        defect.title = title_for(defect, ops_of(groups[i], evidence), is_typical(groups[i], evidence));
    }
    return defects;
}

}  // namespace bcast
