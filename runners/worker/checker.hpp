#pragma once

// Runs one net and judges what comes out.

#include "runners/engine.hpp"

namespace bcast {

struct Checked {
    /// A refusal is `runtime_error` here. Only the supervisor, which runs the controls, knows what it means.
    Outcome outcome;
    bool process_is_sound = true;
};

/// Why the engine cannot be judged on a case, if it cannot.
std::string why_not_applicable(const Engine& engine, const Case& item);

/// Runs one case in nets of its own.
Checked check_alone(Engine& engine, const TrialSeries& series);

/// Runs plain cases in one net, and returns what became of the net as a whole. `take` gets the outcome of a member
/// that is wrong as soon as that shows, and of the others only if the whole passes.
Checked check_together(Engine& engine, std::span<const TrialSeries* const> members,
                       const std::function<void(size_t member, const Outcome&)>& take);

/// Runs a user's model. `pass` says only that the engine gave its outputs.
Outcome try_model(Engine& engine, const ModelCall& call, const TakeOutput& take);

}  // namespace bcast
