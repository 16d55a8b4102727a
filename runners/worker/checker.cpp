#include "runners/worker/checker.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <variant>

#include "runners/protocol/journal.hpp"
#include "runners/worker/guarded_memory.hpp"
#include "runners/worker/memory_shortage.hpp"
#include "semantics/case_id.hpp"
#include "semantics/cause.hpp"
#include "semantics/well_formed.hpp"
#include "support/error.hpp"

namespace bcast {
namespace {

/// A net ended without outputs to judge.
struct NoOutput {
    Outcome outcome;
};

template <class... Kinds>
bool is_any_of(const std::exception& error) {
    return (... || (dynamic_cast<const Kinds*>(&error) != nullptr));
}

/// For a runner that does not mark refusals. A slip in its code must not earn the pass that refusing invalid shapes
/// does.
bool is_runners_own(const std::exception& error, const Trial& trial) {
    if (is_any_of<InputError>(error)) return true;
    if (trial.expected || is_any_of<std::invalid_argument, std::domain_error, std::length_error>(error)) return false;
    return is_any_of<std::logic_error, std::bad_optional_access, std::bad_variant_access, std::bad_cast,
                     std::bad_function_call>(error);
}

[[noreturn]] void blame_runner(const Trial& trial, std::string_view message) {
    throw std::runtime_error(fmt::format("its own code failed on {}: {}", to_id(*trial.item), message));
}

template <class Call>
auto in_runner(const Engine& engine, const Trial& trial, Call call) {
    try {
        return call();
    } catch (const NotApplicable& error) {
        throw NoOutput{{Status::not_applicable, error.what()}};
    } catch (const Unsupported& error) {
        throw NoOutput{{Status::unsupported, error.what()}};
    } catch (const BadOutput& error) {
        throw NoOutput{{trial.expected ? error.status : Status::accepted_invalid, error.what()}};
    } catch (const Refused& error) {
        throw NoOutput{{Status::runtime_error, error.what()}};
    } catch (const std::exception& error) {
        const bool own = engine.traits.marks_refusals || is_runners_own(error, trial);
        if (own && !is_shortage_of_memory(error.what(), *trial.item, std::nullopt)) blame_runner(trial, error.what());
        throw NoOutput{{Status::runtime_error, error.what()}};
    } catch (...) {
        if (engine.traits.marks_refusals) blame_runner(trial, "an exception of unknown type");
        throw NoOutput{{Status::runtime_error, "an exception of unknown type"}};
    }
}

std::unique_ptr<Session> load(Engine& engine, std::span<const Trial> trials) {
    return in_runner(engine, trials.front(), [&] { return engine.load(trials); });
}

std::vector<Tensor> run(const Engine& engine, Session& session, std::span<const Trial> trials) {
    std::vector<Tensor> outputs = in_runner(engine, trials.front(), [&] { return session.run(trials); });
    if (outputs.size() != trials.size()) blame_runner(trials.front(), "it must return one output for each trial");
    return outputs;
}

Placement placement_in(Session& session, size_t position) {
    try {
        return session.placement(position);
    } catch (const std::exception& error) {
        return {false, "", error.what(), true};
    }
}

Outcome judge(const Engine& engine, Session& session, size_t position, const Trial& trial, const Tensor& output) {
    Outcome outcome = compare(trial, output, engine.traits.limits);
    // Such cases need no kernel, and are judged on their output alone.
    if (!trial.expected || trial.graph.inputs.empty() || element_count(trial.expected->shape) == 0) return outcome;
    Placement placement = placement_in(session, position);
    outcome.kernel = std::move(placement.kernel);
    if (outcome.status != Status::pass || placement.on_device) return outcome;
    return {placement.unproved ? Status::unproved : Status::fallback, std::move(placement.reason),
            std::move(outcome.kernel)};
}

/// Folds a trial's outcome into that of its case.
void note(Outcome& so_far, Outcome outcome, int trial) {
    if (!is_right(outcome.status)) note_trial(outcome, trial);
    if (so_far.status == Status::pass || !is_right(outcome.status)) so_far = std::move(outcome);
}

Outcome run_series(Engine& engine, const TrialSeries& series) {
    std::unique_ptr<Session> session;
    Graph loaded;
    Outcome outcome;
    for (int index = 0; index < series.size() && is_right(outcome.status); ++index) {
        const Trial trial = series[index];
        const std::span trials(&trial, 1);
        if (!session || !have_same_constants(loaded, trial.graph)) {
            session.reset();
            session = load(engine, trials);
            loaded.constants = trial.graph.constants;
        }
        note(outcome, judge(engine, *session, 0, trial, run(engine, *session, trials).front()), index);
    }
    return outcome;
}

std::vector<Outcome> run_together(Engine& engine, std::span<const TrialSeries* const> members,
                                  const std::function<void(size_t, const Outcome&)>& take_wrong) {
    std::vector<Outcome> outcomes(members.size());
    std::vector<Trial> trials;
    trials.reserve(members.size());
    int rounds = 0;
    for (const TrialSeries* series : members) {
        trials.push_back((*series)[0]);
        rounds = std::max(rounds, series->size());
    }
    const auto session = load(engine, trials);
    for (int round = 0; round < rounds; ++round) {
        for (size_t i = 0; round > 0 && i < members.size(); ++i) {
            if (round < members[i]->size()) trials[i] = (*members[i])[round];
        }
        const std::vector<Tensor> outputs = run(engine, *session, trials);
        for (size_t i = 0; i < members.size(); ++i) {
            if (!is_right(outcomes[i].status) || round >= members[i]->size()) continue;
            note(outcomes[i], judge(engine, *session, i, trials[i], outputs[i]), round);
            if (!is_right(outcomes[i].status)) take_wrong(i, outcomes[i]);
        }
    }
    return outcomes;
}

/// Adds what the net did to the device and to memory.
template <class Run>
Checked watched(Engine& engine, const Case& item, Run run_net) {
    Outcome outcome;
    expect_buffers_for(total_bytes(item));
    try {
        outcome = run_net();
    } catch (const NoOutput& ended) {
        outcome = ended.outcome;
        if (!engine.is_healthy()) return {{Status::crash, "left the device unusable: " + outcome.detail}, false};
        const bool may_be_large = outcome.status == Status::runtime_error && total_bytes(item) >= large_bytes;
        if (may_be_large && is_shortage_of_memory(outcome.detail, item, engine.free_device_bytes()))
            outcome.status = Status::skipped;
    }
    if (!take_overrun()) return {std::move(outcome)};
    if (!is_silently_wrong(outcome.status))
        return {{Status::unstable, "wrote outside a buffer", outcome.kernel, make_cause(CauseKind::overrun)}, false};
    outcome.detail += ", and wrote outside a buffer";
    return {std::move(outcome), false};
}

}  // namespace

std::string why_not_applicable(const Engine& engine, const Case& item) {
    const auto& known = engine.traits.keys;
    for (const auto& [key, value] : item.keys) {
        if (!is_graph_key(key) && !std::ranges::contains(known, key))
            return fmt::format("this engine has nothing like {}={}", key, value);
    }
    return std::string(why_undefined(item));
}

Checked check_alone(Engine& engine, const TrialSeries& series) {
    if (std::string why = why_not_applicable(engine, series.item()); !why.empty())
        return {{Status::not_applicable, std::move(why)}};
    return watched(engine, series.item(), [&] { return run_series(engine, series); });
}

Checked check_together(Engine& engine, std::span<const TrialSeries* const> members,
                       const std::function<void(size_t, const Outcome&)>& take) {
    std::vector<Outcome> outcomes;
    Checked whole = watched(engine, members.front()->item(), [&] {
        outcomes = run_together(engine, members, take);
        return Outcome();
    });
    for (size_t i = 0; whole.outcome.status == Status::pass && i < outcomes.size(); ++i) {
        if (is_right(outcomes[i].status)) take(i, outcomes[i]);
    }
    return whole;
}

Outcome try_model(Engine& engine, const ModelCall& call, const TakeOutput& take) {
    try {
        engine.run_model(call, take);
    } catch (const NotApplicable& error) {
        return {Status::not_applicable, error.what()};
    } catch (const Unsupported& error) {
        return {Status::unsupported, error.what()};
    } catch (const BadOutput& error) {
        return {error.status, error.what()};
    } catch (const Refused& error) {
        return {Status::runtime_error, error.what()};
    }
    return take_overrun() ? Outcome{Status::unstable, "wrote outside a buffer"} : Outcome();
}

}  // namespace bcast
