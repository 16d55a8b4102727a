#pragma once

#include "runners/engine.hpp"
#include "runners/protocol/journal.hpp"

namespace bcast {

/// Seats the journal's cases in nets, runs those and records each. Stops early once the process cannot be trusted.
void check_request(Engine& engine, size_t min_rank, Journal& journal);

}  // namespace bcast
