#include "workflows/bless.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <set>

#include "gate/blessing.hpp"
#include "reports/defect_text.hpp"
#include "rules/row_index.hpp"
#include "semantics/case_id.hpp"
#include "semantics/cause.hpp"
#include "semantics/well_formed.hpp"
#include "support/error.hpp"
#include "support/text.hpp"
#include "workflows/stored_defects.hpp"

namespace bcast {
namespace {

/// Once a case has been seen to vary, it is run this many times more to find its other outcomes.
constexpr int repeats_when_varying = 8;

/// A defect that reads stray memory may show it in only one run of several, and witnesses are few.
constexpr int witness_repeats_for_each = 8;

bool varies(StatusSet seen) {
    return std::popcount(seen) > 1;
}

/// A refusal too: its message can depend on what was read from outside a buffer.
bool is_doubtful(StatusSet seen) {
    return std::countr_zero(seen) <= static_cast<int>(Status::runtime_error);
}

/// The runs of one target, and the outcomes that each case was seen to have.
struct Observations {
    std::vector<const StoredRun*> runs;
    ResultTable results;
    std::optional<RowIndex> index;
    std::vector<StatusSet> seen;  ///< Kept at the row that `index` gives for a case.
    std::set<Row> of_varying_cause = {};
    int repetitions = 0;

    const RunRecord& record() const { return runs.front()->record; }

    void add(std::string_view id, Status status, std::string_view cause) {
        if (is_left_out(status)) return;
        const Row row = index->find(id).value();
        seen[row] |= only(status);
        const ResultTable::Kind& first = results.kind(row);
        if (status == first.status && shift_between({status, first.cause}, {status, cause}) != Shift::none)
            of_varying_cause.insert(row);
    }

    StatusSet of(std::string_view id) const {
        const auto row = index->find(id);
        const StatusSet statuses = row ? seen[*row] : 0;
        // A later run may see both outcomes itself, and then calls the case unstable.
        return varies(statuses) ? statuses | only(Status::unstable) : statuses;
    }
};

template <class Test>
void repeat_cases(const Target& target, RunOptions options, int times, Observations& observed, Test is_wanted) {
    std::vector<Case> cases;
    for (Row row = 0; row < observed.results.size(); ++row) {
        if (is_wanted(row) && why_undefined(observed.results.cases().case_at(row)).empty())
            cases.push_back(parse_case(observed.results.cases().id(row)));
    }
    if (cases.empty()) return;
    const Selection selection{{loose_suite(std::move(cases))}};
    for (int time = 0; time < times; ++time) {
        // Another compiler, or a longer path, would move the heap as much.
        options.worker.heap_variant = ++observed.repetitions;
        Supervisor supervisor(target, options);
        if (!supervisor.run(selection, [&](const Result& result) {
                observed.add(result.id, result.outcome.status, cause_key(result.outcome.cause));
            }))
            throw Interrupted();
    }
}

void repeat_failures(const Target& target, const BlessOptions& options, const std::vector<Defect>& defects,
                     Observations& observed) {
    std::set<Row> witnesses;
    for (const Defect& defect : defects) {
        const auto row = observed.index->find(defect.witness);
        // Each hang costs the whole time limit.
        if (row && is_doubtful(observed.seen[*row]) && defect.status != Status::timeout) witnesses.insert(*row);
    }
    const auto repeat = [&](int times, auto is_wanted) {
        repeat_cases(target, options.run, times, observed, is_wanted);
    };
    repeat(options.repeats, [&](Row row) { return is_doubtful(observed.seen[row]); });
    repeat(options.repeats * (target.overhead == Overhead::none ? witness_repeats_for_each : 1),
           [&](Row row) { return witnesses.contains(row); });
    repeat(repeats_when_varying,
           [&](Row row) { return varies(observed.seen[row]) || observed.of_varying_cause.contains(row); });
}

/// The installed target, if it is the very build that the results are from.
EngineAtHand engine_for(const RunRecord& record, const std::vector<Target>& targets, const RunOptions& options) {
    const auto target = std::ranges::find_if(targets, [&](const Target& each) { return each.name == record.target; });
    if (!record.adapter_options.empty() && (target == targets.end() || !target->adapter))
        return {nullptr, {}, "that needs " + one_line(trim(record.adapter_options), 2000)};
    if (target == targets.end()) return {nullptr, {}, "the target is not installed here"};
    if (record.command.contains("--wrap")) return {nullptr, {}, "the run used --wrap"};
    try {
        if (entry_in(Supervisor(*target, options).description(), fingerprint_entry) !=
            entry_in(record.description, fingerprint_entry))
            return {nullptr, {}, "the results are from another machine or an earlier build"};
    } catch (const Unavailable& error) {
        return {nullptr, {}, error.what()};
    }
    return {&*target, options};
}

void read_runs(Observations& observed) {
    for (const StoredRun* run : observed.runs) read_results(*run, observed.results);
    observed.index.emplace(observed.results.cases());
    observed.seen.resize(observed.results.size());
    for (Row row = 0; row < observed.results.size(); ++row)
        observed.add(observed.results.cases().id(row), observed.results.status(row), observed.results.kind(row).cause);
    // Between builds, a difference is a fix or a regression, and must not be recorded as chance.
    const auto is_other_build = [&](const StoredRun* run) {
        return entry_in(run->record.description, fingerprint_entry) !=
               entry_in(observed.record().description, fingerprint_entry);
    };
    const auto other = std::ranges::find_if(observed.runs, is_other_build);
    if (other != observed.runs.end() &&
        (!observed.of_varying_cause.empty() || std::ranges::any_of(observed.seen, varies))) {
        throw InputError(fmt::format("{} and {} disagree, and are from different builds; bless one of them",
                                     observed.runs.front()->folder.string(), (*other)->folder.string()));
    }
}

/// The suites that ran from end to end, in one run or in all its shards.
std::vector<std::string> whole_suites(const Observations& observed, Baseline& baseline) {
    std::map<std::pair<std::string, uint64_t>, std::set<uint64_t>> shards;
    std::vector<std::string> whole;
    for (const StoredRun* run : observed.runs) {
        for (const SuiteReference& suite : run->record.suites) {
            adopt_former_section(baseline.expected, suite.name, former_suite_name(suite.source), suite.edition);
            std::set<uint64_t>& numbers = shards[{suite.name, run->record.shard.count}];
            if (suite.name == loose_cases || !run->record.filter.empty()) continue;
            numbers.insert(run->record.shard.number);
            if (numbers.size() == run->record.shard.count) whole.push_back(suite.name);
        }
    }
    return whole;
}

struct Blessing {
    Path file;
    std::string text;
    Path record_file;
    std::string record;
    std::string message;
};

Blessing bless_target(Observations& observed, const BlessOptions& options, const Installation& installation) {
    const TargetName& target = observed.record().target;
    Baseline baseline = load_baseline(options.expected, target);
    read_runs(observed);
    const ResultTable& results = observed.results;
    const std::vector<Target> targets = installation.targets();
    const EngineAtHand engine = engine_for(observed.record(), targets, options.run);
    const bool has_doubts = options.repeats > 0 && std::ranges::any_of(observed.seen, is_doubtful);
    DefectList stored = stored_defects(observed.runs);
    if (has_doubts && engine.target != nullptr) repeat_failures(*engine.target, options, stored.defects, observed);
    const std::vector<std::string> whole = whole_suites(observed, baseline);
    const Verdict verdict = gate(results, baseline, suite_membership(installation.suites()));
    if (engine.target != nullptr)
        std::erase_if(stored.defects, [](const Defect& each) { return each.found_now && !each.tested; });
    const Explanation explanation = explain_stored(observed.runs, results, verdict.known, stored, engine);
    std::vector<StatusSet> seen(results.size());
    for (Row row = 0; row < results.size(); ++row)
        seen[row] = is_left_out(results.status(row)) ? 0 : observed.of(results.cases().id(row));

    const Path file = options.expected / expected_file_of(target);
    const Path record_file = file_behind(file).replace_extension(".cases.gz");
    const Blessed result = blessed(
        baseline, {results, verdict, explanation, std::move(seen), observed.of_varying_cause, whole, options.widens},
        record_file.filename().string());
    const Changes changes = changes_in(results, baseline, verdict, explanation);
    Blessing blessing{file, to_text(result.expected), record_file, result.record, ""};
    const bool unchanged = !baseline.borrowed && blessing.text == to_text(baseline.expected) && exists(record_file) &&
                           read_bytes(record_file) == result.record;
    std::string& message = blessing.message;
    message =
        fmt::format("{}: {} in {}{}\n", target.text(),
                    replace_all(counted(result.expected.entries.size(), "entry"), "entrys", "entries"), file.string(),
                    unchanged                 ? ", unchanged"
                    : changes.defects.empty() ? ""
                                              : "; " + change_counts(changes) + ":");
    message += change_lines(changes, SIZE_MAX);
    if (result.newly_recorded > 0)
        message += fmt::format("  Recorded {} for the first time.\n", counted(result.newly_recorded, "case"));
    if (is_symlink(file)) message += fmt::format("  The file is a link to {}.\n", file_behind(file).string());
    if (const auto varying = std::ranges::count_if(observed.seen, varies))
        message += fmt::format("  Unstable: {} had more than one outcome.\n", counted(varying, "case"));
    if (!observed.of_varying_cause.empty())
        message += fmt::format("  {} had more than one cause, so their defects may have any.\n",
                               counted(observed.of_varying_cause.size(), "case"));
    if (has_doubts && engine.target == nullptr)
        message += fmt::format("  Failures were not repeated to find unstable cases: {}.\n", engine.why_absent);
    for (const std::string& comment : result.dropped_comments)
        message += fmt::format("  Dropped with its entry: {}\n", one_line(comment, 200));
    return blessing;
}

}  // namespace

std::string bless(const Path& folder, const BlessOptions& options, const Installation& installation) {
    const std::vector<StoredRun> runs = find_runs(folder);
    std::map<TargetName, std::vector<const StoredRun*>> by_target;
    for (const StoredRun& run : runs) {
        require_finished(run);
        if (run.record.state == RunState::imported)
            throw InputError(
                fmt::format("{} holds imported results, which were not checked here", run.folder.string()));
        if (run.record.has_results()) by_target[run.record.target].push_back(&run);
    }
    if (by_target.empty()) throw InputError(fmt::format("no target under {} ran any case", folder.string()));
    const Descriptor lock = lock_folder(options.expected);
    std::vector<Blessing> blessings;
    for (const auto& [target, its_runs] : by_target) {
        Observations observed{its_runs, {}, {}, {}};
        blessings.push_back(bless_target(observed, options, installation));
    }
    for (const Blessing& one : blessings) {
        for (const Blessing& other : blessings) {
            std::error_code absent;
            const bool is_same_file =
                file_behind(one.file) == file_behind(other.file) || equivalent(one.file, other.file, absent);
            if (is_same_file && (one.text != other.text || one.record != other.record))
                throw InputError(
                    fmt::format("{} and {} are one file, but their targets' results differ; give each its own",
                                one.file.string(), other.file.string()));
        }
    }
    std::string message;
    for (const Blessing& blessing : blessings) {
        update_file(blessing.record_file, blessing.record);
        update_file(blessing.file, blessing.text);
        message += blessing.message;
    }
    return message;
}

}  // namespace bcast
