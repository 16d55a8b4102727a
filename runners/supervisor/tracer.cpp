#include "runners/supervisor/tracer.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "runners/protocol/sharing.hpp"
#include "semantics/case_id.hpp"
#include "semantics/cause.hpp"

namespace bcast {
namespace {

/// For one batch. A process costs 1, and so do `cases_a_process` cases.
constexpr int64_t budget_with_forks = 40000;
constexpr int64_t budget_otherwise = 300;
constexpr size_t cases_a_process = 32;
constexpr int64_t hangs_a_budget = 8;

/// A case that fails now and then can fake a company, so it must hold up so many times by itself.
constexpr int steady_runs = 8;

/// A longer one is no use in a command.
constexpr size_t most_cases_named = 128;

/// What ended the last net, or the process after it. Nothing if the process did not get so far.
const Outcome* end_of_last_net(const Attempt& attempt, const Company& company) {
    if (attempt.nets.size() != company.size()) return nullptr;
    return attempt.nets.back().failure ? &*attempt.nets.back().failure : attempt.death ? &*attempt.death : nullptr;
}

std::string circumstances(const Company& company) {
    const size_t beside = company.back().size() - 1;
    const size_t before = case_count(company) - beside - 1;
    const auto others = [](size_t count) { return count == 1 ? "another case" : fmt::format("{} other cases", count); };
    if (before == 0) return "in one net with " + others(beside);
    return (beside == 0 ? "after " : "in a shared net after ") + others(before);
}

}  // namespace

Tracer::Tracer(WorkerProcess& worker, Overhead overhead, int64_t largest_bytes, const Observation& seen,
               std::vector<Outcome>& verdicts)
    : worker_(worker),
      largest_bytes_(largest_bytes),
      seen_(seen),
      verdicts_(verdicts),
      forks_(overhead == Overhead::none),
      budget_(forks_ ? budget_with_forks : budget_otherwise) {
    for (size_t i = 0; i < seen.ids.size(); ++i) {
        positions_.emplace(seen.ids[i], i);
        own_.push_back(verdicts[i].status);
    }
}

/// Nothing once the budget is spent.
std::optional<Attempt> Tracer::replay(const Company& company) {
    if (budget_ <= 0) return std::nullopt;
    Attempt attempt = worker_.attempt(orders_for(company), largest_bytes_);
    if (attempt.interrupted) throw Interrupted();
    budget_ -= static_cast<int64_t>(1 + case_count(company) / cases_a_process);
    if (attempt.death && attempt.death->status == Status::timeout)
        budget_ -= (forks_ ? budget_with_forks : budget_otherwise) / hangs_a_budget;
    return attempt;
}

/// Whether the victim, which is in the last net, goes wrong or does as was seen.
bool Tracer::harms(const Company& company, const std::string& victim, Status seen) {
    const auto attempt = replay(company);
    if (!attempt) return false;
    const Net& last = company.back();
    // The process died while it made the last net.
    if (attempt->death && attempt->nets.size() + 1 == company.size() &&
        (attempt->nets.empty() || attempt->nets.back().is_finished()))
        return true;
    if (attempt->nets.size() != company.size() || attempt->nets.back().members.size() != last.size()) return false;
    const auto& own = attempt->nets.back().members[std::ranges::find(last, victim) - last.begin()].outcome;
    const Outcome* outcome = own && !is_right(own->status) ? &*own : end_of_last_net(*attempt, company);
    return outcome != nullptr && (may_be_chance(outcome->status) || outcome->status == seen);
}

/// Whether the last net fails as a whole.
bool Tracer::breaks(const Company& company, Status seen) {
    const auto attempt = company.empty() ? std::nullopt : replay(company);
    const Outcome* end = attempt ? end_of_last_net(*attempt, company) : nullptr;
    return end != nullptr && (may_be_chance(end->status) || end->status == seen);
}

bool Tracer::is_steady(const std::string& id) {
    for (int run = 0; run < (forks_ ? steady_runs : 2); ++run) {
        const auto attempt = replay({{id}});
        if (attempt && may_be_chance(attempt->only_outcome().status)) return false;
    }
    return true;
}

/// Whether the company also spoils a case that has nothing to do with it.
bool Tracer::harms_any_case(const Company& company, const std::string& victim) {
    Company others = without(company, [&](const std::string& id) { return id == victim; });
    for (const std::string stranger : {"add/f32/2x3/2x3", "sub/f32/2x3/2x3", "max/f32/2x3/2x3"}) {
        if (others.empty() || stranger == victim || harms({{stranger}}, stranger, Status::wrong_value)) continue;
        others.push_back({stranger});
        return harms(others, stranger, Status::wrong_value);
    }
    return false;
}

Company Tracer::sound_part(const Company& history) const {
    return without(history, [&](const std::string& id) { return may_be_chance(own_[positions_.at(id)]); });
}

void Tracer::blame(const std::string& id, const Outcome& seen, const Company& company) {
    Outcome& verdict = verdicts_[positions_.at(id)];
    if (may_be_chance(verdict.status)) return;
    const std::string what(seen.status == Status::unstable ? seen.detail : info(seen.status).name);
    const std::string own(info(verdict.status).name);
    if (case_count(company) < 2) {
        verdict = {Status::unstable, fmt::format("{} in one run and {} in another", what, own), verdict.kernel,
                   make_cause(CauseKind::varies)};
        return;
    }
    verdict = {Status::unstable,
               fmt::format("{} {}, and {} by itself{}", what, circumstances(company), own,
                           seen.status == Status::unstable || seen.detail.empty() ? "" : ": " + seen.detail),
               verdict.kernel, make_cause(CauseKind::company, info(seen.status).name),
               case_count(company) <= most_cases_named ? to_text(company) : ""};
}

bool Tracer::follow_lead(const std::string& victim, const Sighting& sighting, const Company& history) {
    if (!lead_) return false;
    Company company = lead_->company;
    if (company.back().size() > 1 &&
        (history.back().size() == 1 || !fit_together(parse_case(victim), parse_case(lead_->victim))))
        return false;
    if (!std::ranges::contains(company.back(), victim))
        std::replace(company.back().begin(), company.back().end(), lead_->victim, victim);
    // Only a case that came after the one that does the damage can be its victim.
    const auto has_culprit = [&](const Net& net) { return std::ranges::contains(net, company.front().front()); };
    if (lead_->harms_any_case && std::ranges::none_of(history, has_culprit)) return false;
    const auto still_fails = [&](const Company& some) { return harms(some, victim, sighting.outcome.status); };
    if (!still_fails(company)) return false;
    if (!lead_->harms_any_case) blame(victim, sighting.outcome, least_company(company, victim, still_fails));
    return true;
}

void Tracer::trace(size_t victim, const Sighting& sighting) {
    const std::string& id = seen_.ids[victim];
    if (may_be_chance(verdicts_[victim].status)) return;
    const Company history = seen_.history_of(sighting.net);
    if (follow_lead(id, sighting, history)) return;
    if (!is_steady(id)) return blame(id, sighting.outcome, {});
    const auto still_fails = [&](const Company& some) { return harms(some, id, sighting.outcome.status); };
    // A sound case can bring out the damage of one that fails, just by what it allocates. So those come out first.
    const Company sound = sound_part(history);
    if (case_count(sound) < 2 || !still_fails(sound)) {
        if (budget_ <= 0) return blame(id, sighting.outcome, history);
        if (sound == history) return blame(id, sighting.outcome, {});
        if (still_fails(history)) return;
        // Damage to the heap seldom strikes the same place twice.
        if (sighting.outcome.status != Status::crash) return blame(id, sighting.outcome, {});
        const Company failing =
            without(history, [&](const std::string& each) { return !may_be_chance(own_[positions_.at(each)]); });
        verdicts_[positions_.at(failing.back().back())].detail += "; its process later crashed in " + id;
        return;
    }
    const Company least = least_company(sound, id, still_fails);
    lead_ = {least, id, harms_any_case(least, id)};
    if (!lead_->harms_any_case) return blame(id, sighting.outcome, least);
    const std::string culprit = without(least, [&](const std::string& each) { return each == id; }).back().back();
    verdicts_[positions_.at(culprit)] = {Status::unstable, "damages later cases", "", make_cause(CauseKind::damage),
                                         case_count(least) <= most_cases_named ? to_text(least) : ""};
}

void Tracer::trace_net(const Sighting& failure) {
    const Status seen = failure.outcome.status;
    const Company history = seen_.history_of(failure.net);
    const auto still_fails = [&](const Company& some) { return breaks(some, seen); };
    const auto blame_last_net = [&](const Company& company, bool recurred) {
        for (const std::string& id : company.back()) blame(id, failure.outcome, recurred ? company : Company());
    };
    Company rest = sound_part(history);
    const auto fails_by_itself = [&](const std::string& id) { return may_be_chance(own_[positions_.at(id)]); };
    bool accounted_for = std::ranges::any_of(history.back(), fails_by_itself);
    const auto keeps_last_net = [&] {
        return !rest.empty() && std::ranges::contains(history.back(), rest.back().back());
    };
    // What is left of the net must run cleanly too, or a known failure could hide another.
    while (keeps_last_net() && case_count(rest) > 1 && still_fails(rest)) {
        const Company least = least_company(rest, "", still_fails);
        blame_last_net(least, true);
        accounted_for = true;
        rest = without(std::move(rest), [&](const std::string& id) { return std::ranges::contains(least.back(), id); });
    }
    if (budget_ <= 0 && keeps_last_net()) return blame_last_net(rest, true);
    if (accounted_for || (rest != history && still_fails(history))) return;
    blame_last_net(history, budget_ <= 0);
}

}  // namespace bcast
