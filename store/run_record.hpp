#pragma once

#include "generators/case_stream.hpp"
#include "semantics/description.hpp"
#include "semantics/target_name.hpp"

namespace bcast {

constexpr std::string_view record_file = "run.json";
constexpr std::string_view results_file = "results.csv";
constexpr std::string_view defects_file = "defects.json";

enum class RunState : uint8_t {
    started,      ///< It has no results: it is still going, or it was killed.
    partial,      ///< It was interrupted, and has the results up to then.
    unavailable,  ///< The target cannot run here.
    complete,
    imported,
};

struct SuiteReference {
    std::string name;
    std::string source;
    std::string edition = {};

    bool operator==(const SuiteReference&) const = default;
};

/// The content of run.json.
struct RunRecord {
    TargetName target;
    RunState state = RunState::started;
    std::string reason = {};  ///< For a run that is not complete.
    Description description = {};
    size_t min_rank = 0;
    std::vector<SuiteReference> suites = {};
    std::string filter = {};
    Shard shard = {};
    std::string command = {};
    std::string rerun_options = {};    ///< Those of the command that can change a verdict, as shell words.
    std::string adapter_options = {};  ///< Those that name its adapter. They are only ever shown, and never followed.
    uint64_t cases = 0;                ///< The rows of results.csv, by which a truncated file is known.
    /// Of all selected ids, in every shard, so that shards of different selections are not merged. 0 if not sharded.
    uint64_t selection_hash = 0;

    bool has_results() const { return state != RunState::started && state != RunState::unavailable; }
    bool is_whole() const { return state == RunState::complete && filter.empty() && shard.count == 1; }
};

/// A target's folder of results.
struct StoredRun {
    Path folder;
    RunRecord record;
};

void write_record(const Path& folder, const RunRecord& record);

/// Every run in or under `folder`, ordered by target. Throws InputError if there is none.
std::vector<StoredRun> find_runs(const Path& folder);

/// Throws InputError for a run that was interrupted or never finished.
void require_finished(const StoredRun& run);

}  // namespace bcast
