#include "store/merge.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "support/error.hpp"
#include "support/text.hpp"

namespace bcast {
namespace {

[[noreturn]] void refuse(const StoredRun& one, const StoredRun& other, std::string_view why) {
    throw InputError(fmt::format("cannot merge {} and {}: {}", one.folder.string(), other.folder.string(), why));
}

void require_same_setting(const StoredRun& one, const StoredRun& other) {
    if (one.record.state != other.record.state) refuse(one, other, "only one of them ran");
    if (one.record.filter != other.record.filter) refuse(one, other, "their filters are mismatched");
    // The device may differ: a cluster has several models of processor.
    for (const char* entry : {"engine", "build"}) {
        if (entry_in(one.record.description, entry) != entry_in(other.record.description, entry))
            refuse(one, other, "they are from mismatched builds of the engine");
    }
}

}  // namespace

void require_all_shards(std::span<const StoredRun> shards) {
    const RunRecord& first = shards.front().record;
    for (size_t i = 1; i < shards.size(); ++i) {
        const RunRecord& record = shards[i].record;
        if (record.shard.count != first.shard.count)
            refuse(shards.front(), shards[i], "they are mismatched shards of different splits");
        if (record.shard == shards[i - 1].record.shard)
            refuse(shards[i - 1], shards[i], first.shard.count > 1 ? "the shard is repeated" : "the run is repeated");
        if (record.selection_hash != first.selection_hash)
            refuse(shards.front(), shards[i], "they are mismatched shards of different cases");
    }
    for (uint64_t number = 1; number <= first.shard.count; ++number) {
        if (number > shards.size() || shards[number - 1].record.shard.number != number) {
            throw InputError(
                fmt::format("shard {}/{} of {} is missing", number, first.shard.count, first.target.text()));
        }
    }
}

void interleave(std::span<const StoredRun> runs, RunWriter& writer) {
    std::vector<std::optional<ResultReader>> readers(runs.size());
    for (size_t i = 0; i < runs.size(); ++i) {
        if (runs[i].record.has_results()) readers[i].emplace(runs[i]);
    }
    for (bool any = true; std::exchange(any, false);) {
        for (auto& reader : readers) {
            const Result* result = reader ? reader->next() : nullptr;
            if (result == nullptr) {
                reader.reset();
                continue;
            }
            writer.add(*result);
            any = true;
        }
    }
}

FinishedRun merge_runs(std::vector<StoredRun> runs, const Path& folder) {
    const auto suites_of = [](const StoredRun& run) { return names_in(run.record.suites); };
    std::ranges::stable_sort(runs, [&](const StoredRun& left, const StoredRun& right) {
        return std::pair(suites_of(left), left.record.shard.number) <
               std::pair(suites_of(right), right.record.shard.number);
    });
    RunRecord record = runs.front().record;
    record.suites.clear();
    record.shard = {};
    record.selection_hash = 0;
    std::vector<std::span<const StoredRun>> splits;
    for (auto first = runs.begin(); first != runs.end();) {
        const auto end =
            std::find_if(first, runs.end(), [&](const StoredRun& run) { return suites_of(run) != suites_of(*first); });
        require_all_shards(splits.emplace_back(first, end));
        for (const SuiteReference& suite : first->record.suites) {
            if (find_named(record.suites, suite.name) != nullptr)
                refuse(runs.front(), *first, "they are mismatched, and both have the suite " + suite.name);
            record.suites.push_back(suite);
        }
        first = end;
    }
    for (const StoredRun& run : runs) {
        require_same_setting(runs.front(), run);
        std::error_code absent;
        if (equivalent(run.folder, folder, absent))
            throw InputError(fmt::format("the merged results would replace {}; choose another --out", folder.string()));
    }
    auto writer = std::make_unique<RunWriter>(folder, record);
    for (const auto& shards : splits) interleave(shards, *writer);
    StoredRun merged = writer->finish(record.state, record.reason);
    return {std::move(writer), std::move(merged)};
}

}  // namespace bcast
