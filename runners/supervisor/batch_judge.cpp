#include "runners/supervisor/batch_judge.hpp"

#include <algorithm>

#include "runners/protocol/sharing.hpp"
#include "runners/supervisor/tracer.hpp"
#include "semantics/case_id.hpp"
#include "semantics/cause.hpp"
#include "semantics/controls.hpp"

namespace bcast {
namespace {

/// Where a process is slow to start, so many failures a batch get one each. The rest share one, in fresh nets.
constexpr size_t fresh_processes_when_slow = 3;

bool is_doubtful(const std::optional<Sighting>& sighting) {
    return sighting && may_be_chance(sighting->outcome.status);
}

const Outcome& first_outcome(const Observation::OfCase& seen) {
    return (seen.alone ? seen.alone : seen.shared).value().outcome;
}

/// After an interruption, the cases that passed and have no open question.
JudgedBatch unsettled(const Observation& seen) {
    JudgedBatch judged{std::vector<std::optional<Outcome>>(seen.cases.size()), {}};
    for (size_t i = 0; i < seen.cases.size(); ++i) {
        const Observation::OfCase& each = seen.cases[i];
        const bool is_open = (!each.alone && !each.shared) || is_doubtful(each.shared) || each.needs_process;
        if (!is_open && first_outcome(each).status == Status::pass) judged.verdicts[i] = first_outcome(each);
    }
    for (const Sighting& failure : seen.net_failures) {
        for (const size_t index : seen.nets[failure.net].cases) judged.verdicts[index].reset();
    }
    return judged;
}

}  // namespace

BatchJudge::BatchJudge(const Target& target, const WorkerOptions& options, bool isolate)
    : wrapped_(!options.wrap.empty()),
      worker_(target, options),
      overhead_(target.overhead),
      min_rank_(target.min_rank),
      isolate_(isolate),
      untouched_target_(target) {
    untouched_target_.name.device = untouched_device;
    if (std::exchange(untouched_target_.is_optimiser, false))
        untouched_ = std::make_unique<BatchJudge>(untouched_target_, options, isolate);
}

/// What the runtime does wrong by itself is no fault of the optimiser's.
void BatchJudge::excuse_optimiser(const Batch& batch, std::vector<std::optional<Outcome>>& verdicts) {
    Batch failing{{}, batch.largest_bytes, false};
    std::vector<size_t> positions;
    for (size_t i = 0; untouched_ && i < verdicts.size(); ++i) {
        if (!verdicts[i] || !is_failure(verdicts[i]->status)) continue;
        failing.ids.push_back(batch.ids[i]);
        positions.push_back(i);
    }
    if (positions.empty()) return;
    const std::vector<std::optional<Outcome>> own = untouched_->judge(failing).verdicts;
    for (size_t i = 0; i < own.size(); ++i) {
        if (!own[i]) throw Interrupted();
        if (own[i]->status != Status::pass)
            verdicts[positions[i]] = {Status::not_applicable,
                                      "the runtime fails the untouched model: " + own[i]->detail};
    }
}

Outcome BatchJudge::alone(const std::string& id) {
    const Attempt attempt = worker_.attempt(std::array{Order{id}}, bytes_);
    if (attempt.interrupted) throw Interrupted();
    return attempt.only_outcome();
}

bool BatchJudge::control_runs(const Case& refused) {
    const std::vector<Case> controls = controls_for(refused);
    return std::ranges::any_of(controls, [&](const Case& control) {
        const std::string id = to_id(control);
        if (const auto known = controls_.find(id); known != controls_.end()) return known->second;
        const Status status = alone(id).status;
        return controls_[id] = is_silently_wrong(status) || is_right(status) || status == Status::unstable;
    });
}

/// A refusal may be a missing feature, or the right answer to incompatible shapes.
Outcome BatchJudge::with_refusal_judged(const std::string& id, Outcome outcome) {
    if (outcome.status != Status::runtime_error) return outcome;
    const Case item = as_run(parse_case(id), min_rank_);
    // An optimiser lacks no op: it can always leave a model as it is.
    if (untouched_ && item.output_shape()) return outcome;
    if (!control_runs(item)) return {Status::unsupported, std::move(outcome.detail)};
    return item.output_shape() ? outcome : Outcome();
}

/// What each case does by itself, as far as that is in doubt.
std::vector<Outcome> BatchJudge::own_outcomes(const Observation& seen) {
    std::vector<Outcome> own;
    own.reserve(seen.cases.size());
    std::vector<size_t> together;
    size_t processes = 0;
    bool company_matters = false;
    for (size_t i = 0; i < seen.cases.size(); ++i) {
        const Observation::OfCase& each = seen.cases[i];
        const Status status = own.emplace_back(first_outcome(each)).status;
        const bool doubtful = is_doubtful(each.alone) || is_doubtful(each.shared);
        const bool deserves_process = status == Status::crash || status == Status::timeout ||
                                      overhead_ == Overhead::none || processes < fresh_processes_when_slow;
        if (each.needs_process || (doubtful && deserves_process)) {
            own[i] = alone(seen.ids[i]);
            company_matters = company_matters || own[i].status != status;
            ++processes;
        } else if (doubtful ||
                   (status == Status::runtime_error && with_refusal_judged(seen.ids[i], own[i]).status == status)) {
            together.push_back(i);
        }
    }
    // In the opposite order, so that no case follows the one that it followed before.
    std::ranges::reverse(together);
    std::vector<std::string> repeated;
    repeated.reserve(together.size());
    for (const size_t i : together) repeated.push_back(seen.ids[i]);
    const Observation again = observe(worker_, repeated, {bytes_, false, isolate_, wrapped_});
    if (again.interrupted) throw Interrupted();
    const auto differs = [&](size_t k) {
        return again.cases[k].needs_process || first_outcome(again.cases[k]) != own[together[k]];
    };
    for (size_t k = 0; k < together.size(); ++k) company_matters = company_matters || differs(k);
    for (size_t k = 0; k < together.size(); ++k) {
        if (differs(k) || (company_matters && may_be_chance(own[together[k]].status)))
            own[together[k]] = alone(repeated[k]);
    }
    return own;
}

/// Accounts for each failure that was seen and that its case does not have by itself.
void BatchJudge::trace_the_rest(const Observation& seen, const std::vector<Outcome>& own,
                                std::vector<Outcome>& verdicts) {
    std::optional<Tracer> made;
    const auto tracer = [&]() -> Tracer& {
        return made ? *made : made.emplace(worker_, overhead_, bytes_, seen, verdicts);
    };
    for (size_t i = 0; i < seen.cases.size(); ++i) {
        if (may_be_chance(own[i].status)) continue;
        const auto& [shared, lone, needs_process] = seen.cases[i];
        if (is_doubtful(shared)) tracer().trace(i, *shared);
        const bool refused_once = lone && lone->outcome.status == Status::runtime_error && is_right(own[i].status);
        if (is_doubtful(lone) || refused_once) tracer().trace(i, *lone);
    }
    for (const Sighting& failure : seen.net_failures) {
        const std::vector<size_t>& members = seen.nets[failure.net].cases;
        const bool all_run_alone = std::ranges::all_of(members, [&](size_t i) { return is_right(own[i].status); });
        if (may_be_chance(failure.outcome.status) || (failure.outcome.status == Status::runtime_error && all_run_alone))
            tracer().trace_net(failure);
    }
}

JudgedBatch BatchJudge::judge(const Batch& batch) {
    bytes_ = batch.largest_bytes;
    const Observation seen =
        observe(worker_, batch.ids, {bytes_, batch.share && !isolate_, isolate_, wrapped_, batch.company});
    if (seen.interrupted) return unsettled(seen);
    try {
        const std::vector<Outcome> own = own_outcomes(seen);
        std::vector<Outcome> verdicts;
        verdicts.reserve(own.size());
        for (size_t i = 0; i < own.size(); ++i) verdicts.push_back(with_refusal_judged(batch.ids[i], own[i]));
        trace_the_rest(seen, own, verdicts);
        std::for_each(verdicts.begin(), verdicts.end(), add_cause_from_message);
        JudgedBatch judged;
        for (size_t i = 0; i < own.size(); ++i) {
            const auto& [shared, lone, had_process] = seen.cases[i];
            if (!shared || !stands_when_shared(shared->outcome.status)) continue;
            judged.sharing_misled = judged.sharing_misled || own[i].status != shared->outcome.status;
            if (!lone && !had_process && is_right(verdicts[i].status)) judged.only_shared.push_back(i);
        }
        judged.verdicts.assign(std::make_move_iterator(verdicts.begin()), std::make_move_iterator(verdicts.end()));
        excuse_optimiser(batch, judged.verdicts);
        return judged;
    } catch (const Interrupted&) {
        return unsettled(seen);
    }
}

std::vector<std::optional<Outcome>> BatchJudge::glance(const Batch& batch) {
    constexpr size_t most_hangs = 2;
    bytes_ = batch.largest_bytes;
    const Observation seen = observe(worker_, batch.ids, {bytes_, false, false, false, {}, most_hangs});
    if (seen.interrupted) throw Interrupted();
    std::vector<std::optional<Outcome>> outcomes(batch.ids.size());
    for (size_t i = 0; i < outcomes.size() && seen.cases[i].alone; ++i)
        add_cause_from_message(outcomes[i].emplace(with_refusal_judged(batch.ids[i], seen.cases[i].alone->outcome)));
    excuse_optimiser(batch, outcomes);
    return outcomes;
}

Outcome BatchJudge::judge(const Case& item) {
    const auto verdict = judge(Batch{{to_id(item)}, total_bytes(item)}).verdicts.front();
    if (!verdict) throw Interrupted();
    return *verdict;
}

}  // namespace bcast
