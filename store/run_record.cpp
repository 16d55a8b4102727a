#include "store/run_record.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "support/error.hpp"
#include "support/text.hpp"

namespace bcast {
namespace {

using Json = nlohmann::ordered_json;

constexpr int format_version = 1;

struct StateName {
    std::string_view name;
};
constexpr std::array<StateName, 5> states{{{"started"}, {"partial"}, {"unavailable"}, {"complete"}, {"imported"}}};

RunRecord from_json(const Json& json) {
    if (const int format = json.at("format"); format != format_version)
        throw InputError(fmt::format("format {} needs a newer bcast", format));
    RunRecord record{TargetName::parse(json.at("target").get<std::string>())};
    record.state =
        static_cast<RunState>(&require_named(states, "state", json.at("state").get<std::string>()) - states.data());
    record.reason = json.at("reason");
    for (const auto& entry : json.at("engine").items()) record.description.emplace_back(entry.key(), entry.value());
    record.min_rank = std::min(json.at("min_rank").get<size_t>(), max_rank);
    for (const Json& suite : json.at("suites"))
        record.suites.push_back({suite.at("name"), suite.at("source"), suite.value("edition", "")});
    record.filter = json.at("filter");
    record.shard = Shard::parse(json.at("shard").get<std::string>());
    record.command = json.at("command");
    record.rerun_options = json.value("rerun_options", "");
    record.adapter_options = json.value("adapter_options", "");
    record.cases = json.at("cases");
    record.selection_hash = json.at("selection_hash");
    return record;
}

StoredRun read_run(const Path& file) {
    const std::string text = read_text(file);
    try {
        return {file.parent_path(), from_json(Json::parse(text))};
    } catch (const Json::exception& error) {
        throw InputError(fmt::format("{} is truncated or damaged: {}", file.string(), one_line(error.what(), 120)));
    } catch (const InputError& error) {
        throw InputError(fmt::format("{}: {}", file.string(), error.what()));
    }
}

}  // namespace

void write_record(const Path& folder, const RunRecord& record) {
    Json engine = Json::object();
    for (const auto& [name, value] : record.description) engine[name] = value;
    Json suites = Json::array();
    for (const SuiteReference& suite : record.suites)
        suites.push_back({{"name", suite.name}, {"source", suite.source}, {"edition", suite.edition}});
    const Json json{{"format", format_version},
                    {"target", record.target.text()},
                    {"state", states[static_cast<size_t>(record.state)].name},
                    {"reason", record.reason},
                    {"engine", engine},
                    {"min_rank", record.min_rank},
                    {"suites", suites},
                    {"filter", record.filter},
                    {"shard", fmt::format("{}/{}", record.shard.number, record.shard.count)},
                    {"selection_hash", record.selection_hash},
                    {"command", record.command},
                    {"rerun_options", record.rerun_options},
                    {"adapter_options", record.adapter_options},
                    {"cases", record.cases}};
    write_file(folder / record_file, json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n");
}

std::vector<StoredRun> find_runs(const Path& folder) {
    for (const Path& results : files_named(folder, results_file)) {
        if (!exists(results.parent_path() / record_file))
            throw InputError(
                fmt::format("{} is incomplete: it has no {}", results.parent_path().string(), record_file));
    }
    std::vector<StoredRun> runs;
    for (const Path& file : files_named(folder, record_file)) runs.push_back(read_run(file));
    if (runs.empty())
        throw InputError(fmt::format("no results under {}: it holds no {}", folder.string(), record_file));
    std::ranges::sort(runs, [](const StoredRun& left, const StoredRun& right) {
        return std::tie(left.record.target, left.folder) < std::tie(right.record.target, right.folder);
    });
    return runs;
}

void require_finished(const StoredRun& run) {
    if (run.record.state != RunState::started && run.record.state != RunState::partial) return;
    throw InputError(fmt::format("{} holds a partial run ({}); run it again to the end", run.folder.string(),
                                 one_line(run.record.reason, 200)));
}

}  // namespace bcast
