#include "runners/worker/checker.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "runners/worker/guarded_memory.hpp"
#include "runners/worker/memory_shortage.hpp"
#include "semantics/case_id.hpp"

namespace bcast {
namespace {

/// Keys that the graph and its data express, so that an engine need not know of them.
constexpr std::array<std::string_view, 6> graph_keys{"after", "beyond", "chain", "fill", "runs", "then"};

constexpr int64_t largest_shared_bytes = 1 << 16;

/// An exception from the engine, as opposed to one from our own code around it.
struct Refusal {
    Outcome outcome;
};

template <class Call>
auto in_engine(Call call) {
    try {
        return call();
    } catch (const Unsupported& error) {
        throw Refusal{{Status::unsupported, error.what()}};
    } catch (const std::exception& error) {
        throw Refusal{{Status::runtime_error, error.what()}};
    } catch (...) {
        throw Refusal{{Status::runtime_error, "an exception of unknown type"}};
    }
}

std::vector<Tensor> run(Session& session, std::span<const Trial> trials) {
    std::vector<Tensor> outputs = in_engine([&] { return session.run(trials); });
    if (outputs.size() != trials.size()) throw Refusal{{Status::runtime_error, "the net gave no output"}};
    return outputs;
}

std::string_view key_unknown_to(const Engine& engine, const Case& item) {
    const auto& known = engine.traits.keys;
    for (const auto& key : item.keys) {
        if (std::find(graph_keys.begin(), graph_keys.end(), key.first) == graph_keys.end() &&
            std::find(known.begin(), known.end(), key.first) == known.end())
            return key.first;
    }
    return {};
}

Outcome judge(const Engine& engine, Session& session, size_t position, const Trial& trial, const Tensor& output) {
    Outcome outcome = compare(trial, output, engine.traits.limits);
    // Such cases need no kernel, and are judged on their output alone.
    if (!trial.expected || trial.graph.inputs.empty() || element_count(trial.expected->shape) == 0) return outcome;
    Placement placement = in_engine([&] { return session.placement(position); });
    outcome.kernel = std::move(placement.kernel);
    if (outcome.status == Status::pass && !placement.on_device)
        return {Status::fallback, std::move(placement.reason), std::move(outcome.kernel)};
    return outcome;
}

Outcome run_series(Engine& engine, const TrialSeries& series) {
    std::unique_ptr<Session> session;
    Graph loaded;
    Outcome worst;
    for (int index = 0; index < series.size(); ++index) {
        const Trial trial = series[index];
        const std::span trials(&trial, 1);
        if (!session || !have_same_constants(loaded, trial.graph)) {
            session.reset();
            session = in_engine([&] { return engine.load(trials); });
            loaded.constants = trial.graph.constants;
        }
        Outcome outcome = judge(engine, *session, 0, trial, run(*session, trials).front());
        if (outcome.status != Status::pass && outcome.status != Status::fallback) {
            note_trial(outcome, index);
            return outcome;
        }
        if (worst.status == Status::pass) worst = std::move(outcome);
    }
    return worst;
}

/// Sharing could hide a defect that depends on constants, neighbours, options or being alone.
bool may_share(const Engine& engine, const Case& item) {
    if (item.count(Source::input) != item.operands.size()) return false;
    if (std::any_of(item.keys.begin(), item.keys.end(),
                    [](const auto& key) { return key.first != "fill" && key.first != "via"; }))
        return false;
    const auto shape = item.output_shape();
    return shape && element_count(*shape) > 0 && element_count(*shape) * 8 <= largest_shared_bytes &&
           key_unknown_to(engine, item).empty() && engine.shares(item);
}

bool fit_together(const Case& one, const Case& other) {
    return one.op == other.op && one.type() == other.type() && one.has("via") == other.has("via");
}

/// The outcomes of the cases that passed. Whatever else happened to a case here counts for nothing.
std::vector<std::optional<Outcome>> passes_together(Engine& engine, const std::vector<const TrialSeries*>& group) {
    std::vector<std::optional<Outcome>> passes(group.size(), Outcome());
    std::vector<Trial> trials;
    trials.reserve(group.size());
    int rounds = 0;
    for (const TrialSeries* series : group) {
        trials.push_back((*series)[0]);
        rounds = std::max(rounds, series->size());
    }
    const auto session = in_engine([&] { return engine.load(trials); });
    for (int round = 0; round < rounds; ++round) {
        const auto is_due = [&](size_t i) { return passes[i] && round < group[i]->size(); };
        for (size_t i = 0; round > 0 && i < group.size(); ++i) {
            if (is_due(i)) trials[i] = (*group[i])[round];
        }
        const std::vector<Tensor> outputs = run(*session, trials);
        for (size_t i = 0; i < group.size(); ++i) {
            if (!is_due(i)) continue;
            passes[i] = judge(engine, *session, i, trials[i], outputs[i]);
            if (passes[i]->status != Status::pass) passes[i].reset();
        }
    }
    return passes;
}

class BatchChecker {
public:
    BatchChecker(Engine& engine, size_t min_rank, Journal& journal) : engine_(engine), journal_(journal) {
        const std::vector<std::string> ids = journal.take_ids();
        series_.reserve(ids.size());
        for (const std::string& id : ids)
            series_.emplace_back(as_run(parse_case(id), min_rank), id, engine.traits.precision);
        shared_passes_.resize(ids.size());
    }

    void run() {
        size_t tried_until = journal_.share_from();
        for (size_t index = 0; index < series_.size(); ++index) {
            if (index >= tried_until) tried_until = try_sharing(index);
            if (!sound_) return;
            if (shared_passes_[index]) {
                journal_.record(index, *shared_passes_[index]);
                continue;
            }
            journal_.beat(0);
            const Checked checked = check_alone(engine_, series_[index]);
            journal_.record(index, checked.outcome);
            if (!checked.process_is_sound) return;
        }
    }

private:
    /// Runs plain cases from `first` on in one net, and returns where it stopped looking.
    size_t try_sharing(size_t first) {
        if (engine_.traits.share < 2 || !may_share(engine_, series_[first].item())) return first + 1;
        std::vector<const TrialSeries*> group;
        size_t end = first;
        for (; end < series_.size() && group.size() < engine_.traits.share &&
               fit_together(series_[first].item(), series_[end].item());
             ++end) {
            if (may_share(engine_, series_[end].item())) group.push_back(&series_[end]);
        }
        if (group.size() < 2) return end;
        journal_.beat(end - first);
        std::vector<std::optional<Outcome>> passes;
        try {
            passes = passes_together(engine_, group);
        } catch (const Refusal&) {
            sound_ = engine_.is_healthy();
        }
        if (take_overrun()) sound_ = false;
        for (size_t i = 0; i < passes.size(); ++i) shared_passes_[group[i] - series_.data()] = std::move(passes[i]);
        return end;
    }

    Engine& engine_;
    Journal& journal_;
    std::vector<TrialSeries> series_;
    std::vector<std::optional<Outcome>> shared_passes_;
    bool sound_ = true;
};

}  // namespace

Checked check_alone(Engine& engine, const TrialSeries& series) {
    const Case& item = series.item();
    if (const std::string_view key = key_unknown_to(engine, item); !key.empty()) {
        return {{Status::unsupported, fmt::format("this engine has nothing like {}={}", key, item.key(key))}};
    }
    Outcome outcome;
    try {
        outcome = run_series(engine, series);
    } catch (const Refusal& refusal) {
        if (!engine.is_healthy())
            return {{Status::crash, "left the device unusable: " + refusal.outcome.detail}, false};
        outcome = refusal.outcome;
        if (is_shortage_of_memory(outcome.detail, item)) outcome.status = Status::skipped;
    }
    if (!take_overrun()) return {std::move(outcome)};
    if (!is_silently_wrong(outcome.status))
        return {{Status::unstable, "wrote outside a buffer", outcome.kernel}, false};
    outcome.detail += ", and wrote outside a buffer";
    return {std::move(outcome), false};
}

void check_batch(Engine& engine, size_t min_rank, Journal& journal) {
    BatchChecker(engine, min_rank, journal).run();
}

}  // namespace bcast
