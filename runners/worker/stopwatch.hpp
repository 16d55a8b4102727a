#pragma once

#include "runners/engine.hpp"
#include "runners/protocol/journal.hpp"

namespace bcast {

/// Checks each of the journal's cases and then times it. The detail of a pass is its nanoseconds a run.
void time_batch(Engine& engine, size_t min_rank, Journal& journal);

}  // namespace bcast
