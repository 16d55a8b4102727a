#pragma once

#include "runners/engine.hpp"
#include "runners/protocol/journal.hpp"

namespace bcast {

struct Checked {
    /// A refusal is `runtime_error` here. Only the supervisor, which runs the controls, knows what it means.
    Outcome outcome;
    bool process_is_sound = true;
};

/// Runs one case in nets of its own.
Checked check_alone(Engine& engine, const TrialSeries& series);

/// Runs the journal's cases and records their outcomes. Stops early once the process cannot be trusted.
void check_batch(Engine& engine, size_t min_rank, Journal& journal);

}  // namespace bcast
