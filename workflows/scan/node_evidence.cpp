#include "workflows/scan/node_evidence.hpp"

#include "semantics/cause.hpp"

namespace bcast {
namespace {

/// A failure in the model comes before any of a case.
void keep_worst(NodeVerdict& verdict, const Outcome& outcome, bool is_in_place, const std::string& case_id) {
    if (std::pair(!is_in_place, outcome.status) >= std::pair(!verdict.is_in_place, verdict.outcome.status)) return;
    verdict.outcome = outcome;
    verdict.is_in_place = is_in_place;
    verdict.case_id = case_id;
}

void leave_unchecked(NodeVerdict& verdict, const ModelNode& node, const Outcome* of_case) {
    const bool lacked_memory = of_case != nullptr && of_case->status == Status::skipped;
    if (lacked_memory && !verdict.unchecked.empty()) return;
    verdict.lacked_memory = lacked_memory;
    verdict.unchecked = lacked_memory        ? "too little memory"
                        : of_case != nullptr ? "the engine takes it only within the whole model: " + of_case->detail
                        : node.id.empty()    ? node.why_no_case
                                             : "the engine gives nothing where the model is cut at it";
}

}  // namespace

bool add_evidence(NodeVerdict& verdict, const ModelNode& node, const NodeEvidence& evidence) {
    const auto& [in_place, of_case, runs_in_model, may_fall_back] = evidence;
    const bool case_ran = of_case != nullptr && !is_left_out(of_case->status);
    const bool is_refused_only_alone = case_ran && runs_in_model && is_refusal(of_case->status);
    // The type of an inner tensor is the engine's own business.
    const bool case_counts = case_ran && of_case->status != Status::wrong_type &&
                             (in_place ? outweighs_place(*of_case) : !is_refused_only_alone);
    const bool place_fails = in_place && is_failure(in_place->status);
    const bool is_judged = in_place || (case_ran && !is_refused_only_alone);
    const bool is_checked_by_whole = node.stretches_nothing && runs_in_model;
    if (place_fails) {
        keep_worst(verdict, *in_place, true, node.closer_id);
    } else if (case_counts) {
        keep_worst(verdict, *of_case, false, node.id);
    } else if ((is_judged || is_checked_by_whole) && may_fall_back) {
        const std::string why = case_ran ? "its case fails" : "it has none that runs";
        keep_worst(verdict, {Status::unproved, "only a case shows where a node runs, and " + why}, false, "");
    }
    if (in_place) return case_ran && is_failure(of_case->status) && !case_counts && !place_fails;
    if (is_judged) {
        verdict.by_case_alone = true;
    } else if (!is_checked_by_whole) {
        leave_unchecked(verdict, node, of_case);
    }
    return false;
}

bool outweighs_place(const Outcome& outcome) {
    return (outcome.status == Status::wrong_value && kind_of_cause(outcome.cause) != CauseKind::precision) ||
           outcome.status == Status::unstable || is_right(outcome.status);
}

}  // namespace bcast
