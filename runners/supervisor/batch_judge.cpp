#include "runners/supervisor/batch_judge.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "semantics/case_id.hpp"

namespace bcast {
namespace {

/// Where a process is slow to start, so many failures a batch get one each. The rest share one, in fresh nets.
constexpr size_t fresh_processes_when_slow = 3;

}  // namespace

BatchJudge::BatchJudge(const Target& target, WorkerOptions options, bool isolate)
    : wrapped_(!options.wrap.empty()),
      worker_(target, std::move(options)),
      overhead_(target.overhead),
      min_rank_(target.min_rank),
      isolate_(isolate) {}

/// Runs every case once, in as many processes as that takes.
void BatchJudge::run_through(Ids ids, bool share, std::vector<Sighting>& seen) {
    size_t share_from = share ? 0 : ids.size();
    size_t alone_until = isolate_ ? ids.size() : 0;
    while (seen.size() < ids.size()) {
        const size_t start = seen.size();
        const Ids part = start < alone_until ? ids.subspan(start, 1) : ids.subspan(start);
        Attempt attempt = worker_.attempt(part, share_from - std::min(share_from, start), bytes_);
        const bool finished = attempt.outcomes.size() == part.size();
        if (attempt.sharing > 0 && !attempt.interrupted) {
            // No one case is to blame for what happens in a shared net. Its history is run again without sharing.
            share_from = start + attempt.outcomes.size() + attempt.sharing;
            continue;
        }
        // A memory checker reports only at exit, so an earlier death loses its word on the cases before.
        if (attempt.death && (finished || (wrapped_ && !attempt.outcomes.empty()))) {
            if (part.size() > 1) alone_until = start + std::min(part.size(), attempt.outcomes.size() + 1);
            if (part.size() == 1) seen.push_back({*attempt.death, start});
            continue;
        }
        for (Outcome& outcome : attempt.outcomes) seen.push_back({std::move(outcome), start});
        if (attempt.interrupted) throw Interrupted();
        if (attempt.death) seen.push_back({*attempt.death, start});
    }
}

/// The outcome of the last case in one fresh process, or nothing if the process ended on an earlier one.
std::optional<Outcome> BatchJudge::last_of(Ids ids, bool share) {
    const Attempt attempt = worker_.attempt(ids, share ? 0 : ids.size(), bytes_);
    if (attempt.interrupted) throw Interrupted();
    if (attempt.death && attempt.outcomes.size() + 1 >= ids.size()) return attempt.death;
    return attempt.outcomes.size() == ids.size() ? std::optional(attempt.outcomes.back()) : std::nullopt;
}

Outcome BatchJudge::alone(const std::string& id) {
    return last_of({&id, 1}, false).value();
}

bool BatchJudge::control_runs(const Case& refused) {
    const std::vector<Case> controls = controls_for(refused);
    return std::any_of(controls.begin(), controls.end(), [&](const Case& control) {
        const std::string id = to_id(control);
        if (const auto known = controls_.find(id); known != controls_.end()) return known->second;
        const Status status = alone(id).status;
        return controls_[id] = is_silently_wrong(status) || status == Status::pass || status == Status::fallback ||
                               status == Status::unstable;
    });
}

/// What a refusal comes to when it is no runtime error.
std::optional<Outcome> BatchJudge::excused_refusal(const std::string& id, const Outcome& refusal) {
    if (refusal.status != Status::runtime_error) return std::nullopt;
    const Case item = as_run(parse_case(id), min_rank_);
    if (!control_runs(item)) return Outcome{Status::unsupported, refusal.detail};
    return item.output_shape() ? std::nullopt : std::optional(Outcome());
}

/// Finds the first of the suspects after which the victim fares otherwise than alone. All are positions in `ids`.
std::optional<size_t> BatchJudge::find_culprit(Ids ids, std::span<const size_t> suspects, size_t victim,
                                               Status when_alone) {
    for (const bool share : {false, true}) {
        const auto harms = [&](size_t length) {
            std::vector<std::string> history;
            for (const size_t suspect : suspects.first(length)) history.push_back(ids[suspect]);
            history.push_back(ids[victim]);
            const auto outcome = last_of(history, share);
            return !outcome || outcome->status != when_alone;
        };
        size_t harmless = 0;
        size_t harmful = suspects.size();
        if (harmful == 0 || !harms(harmful)) continue;
        while (harmless + 1 < harmful) {
            const size_t middle = (harmless + harmful) / 2;
            (harms(middle) ? harmful : harmless) = middle;
        }
        return suspects[harmful - 1];
    }
    return std::nullopt;
}

void BatchJudge::settle_alone(Ids ids, size_t index, const Sighting& sighting,
                              std::vector<std::optional<Outcome>>& verdicts) {
    const Outcome again = alone(ids[index]);
    const Outcome verdict = excused_refusal(ids[index], again).value_or(again);
    if (again.status == sighting.outcome.status || may_be_chance(again.status)) {
        verdicts[index] = verdict;
        return;
    }
    const size_t start = sighting.process_start;
    // One culprit often has many victims.
    if (culprit_ && *culprit_ >= start && *culprit_ < index) {
        const auto after_culprit = last_of(std::array{ids[*culprit_], ids[index]}, false);
        if (!after_culprit || after_culprit->status != again.status) {
            verdicts[index] = verdict;
            return;
        }
    }
    std::vector<size_t> suspects(index - start);
    std::iota(suspects.begin(), suspects.end(), start);
    auto culprit = find_culprit(ids, suspects, index, again.status);
    const auto went_wrong = [&](size_t i) { return verdicts[i] && may_be_chance(verdicts[i]->status); };
    const bool follows_failure = std::erase_if(suspects, went_wrong) > 0;
    // A sound case can bring out the damage of one that went wrong, just by what it allocates.
    if (culprit && follows_failure && !went_wrong(*culprit)) culprit = find_culprit(ids, suspects, index, again.status);
    // Damage does not always recur. A case that went wrong earlier in the same process is then the likely cause.
    bool steady = culprit || follows_failure;
    // A case that fails now and then can fake a culprit, so it must also hold up alone a few more times.
    for (int repeat = 0; steady && repeat < 8; ++repeat) steady = alone(ids[index]).status == again.status;
    if (!steady) {
        verdicts[index] = {Status::unstable,
                           fmt::format("{} in one run and {} in another", info(sighting.outcome.status).name,
                                       info(verdict.status).name)};
        return;
    }
    verdicts[index] = verdict;
    if (!culprit) return;
    culprit_ = culprit;
    // A culprit that fails by itself keeps that verdict, which does not depend on its neighbours.
    if (!went_wrong(*culprit)) verdicts[*culprit] = {Status::unstable, "damages later cases"};
}

void BatchJudge::settle(Ids ids, const std::vector<Sighting>& seen, std::vector<std::optional<Outcome>>& verdicts) {
    std::vector<size_t> lone;
    std::vector<size_t> together;
    for (size_t i = 0; i < seen.size(); ++i) {
        const Outcome& outcome = seen[i].outcome;
        const bool deserves_process = outcome.status == Status::crash || outcome.status == Status::timeout ||
                                      overhead_ == Overhead::none || lone.size() < fresh_processes_when_slow;
        if (may_be_chance(outcome.status)) {
            (deserves_process ? lone : together).push_back(i);
        } else if (outcome.status != Status::runtime_error) {
            verdicts[i] = outcome;
        } else if (!(verdicts[i] = excused_refusal(ids[i], outcome))) {
            together.push_back(i);
        }
    }
    std::vector<std::string> repeated;
    repeated.reserve(together.size());
    for (const size_t i : together) repeated.push_back(ids[i]);
    std::vector<Sighting> again;
    run_through(repeated, false, again);
    for (size_t k = 0; k < together.size(); ++k) {
        if (again[k].outcome == seen[together[k]].outcome) {
            verdicts[together[k]] = again[k].outcome;
        } else {
            lone.push_back(together[k]);
        }
    }
    std::sort(lone.begin(), lone.end());
    for (const size_t i : lone) settle_alone(ids, i, seen[i], verdicts);
}

std::vector<std::optional<Outcome>> BatchJudge::judge(const Batch& batch) {
    bytes_ = batch.largest_bytes;
    culprit_.reset();
    std::vector<std::optional<Outcome>> verdicts(batch.ids.size());
    std::vector<Sighting> seen;
    seen.reserve(batch.ids.size());
    try {
        run_through(batch.ids, !isolate_, seen);
        settle(batch.ids, seen, verdicts);
    } catch (const Interrupted&) {
        for (size_t i = 0; i < seen.size(); ++i) {
            if (!verdicts[i] && seen[i].outcome.status == Status::pass) verdicts[i] = seen[i].outcome;
        }
    }
    return verdicts;
}

Outcome BatchJudge::judge(const Case& item) {
    const auto verdict = judge(Batch{{to_id(item)}, total_bytes(item)}).front();
    if (!verdict) throw Interrupted();
    return *verdict;
}

}  // namespace bcast
