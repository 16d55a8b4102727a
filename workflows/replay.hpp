#pragma once

#include "defects/staging.hpp"
#include "runners/protocol/manifest.hpp"

namespace bcast {

/// Empty if the runner has no such program.
std::string replay_command(const Target& target);

/// Writes the model, the data and the replay.txt from which a worker's replay program runs a case.
void stage_replay(const Path& folder, const Staging& staging, const Target& target);

/// What bcast makes of the outputs that the program left. Nothing if all that are there are right, and some are
/// missing.
std::optional<Outcome> judge_replay(const Path& folder, const Staging& staging);

}  // namespace bcast
