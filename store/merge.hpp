#pragma once

#include "store/results_file.hpp"

namespace bcast {

/// `shards` are of the same suites, in order. Throws InputError if one is missing, repeated or of other cases.
void require_all_shards(std::span<const StoredRun> shards);

/// Writes the runs of one target as one run in `folder`. Shards come out as the unsharded run would have, and runs of
/// different suites follow each other. Throws InputError for a missing, repeated or mismatched shard.
FinishedRun merge_runs(std::vector<StoredRun> runs, const Path& folder);

/// Adds runs to `writer`, taking one row from each in turn.
void interleave(std::span<const StoredRun> runs, RunWriter& writer);

}  // namespace bcast
