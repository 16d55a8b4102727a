#include "workflows/bless.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <set>

#include "gate/difference.hpp"
#include "gate/revision.hpp"
#include "semantics/case_id.hpp"
#include "semantics/well_formed.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace bcast {
namespace {

/// Once a case has been seen to vary, it is run this many times more to find its other outcomes.
constexpr int repeats_when_varying = 8;

bool varies(StatusSet seen) {
    return std::popcount(seen) > 1;
}

/// The runs of one target, and the outcomes that each case was seen to have.
struct Observations {
    std::vector<const StoredRun*> runs;
    ResultTable results;
    std::optional<RowIndex> index;
    std::vector<StatusSet> seen;  ///< Kept at the row that `index` gives for a case.

    const RunRecord& record() const { return runs.front()->record; }

    void add(std::string_view id, Status status) {
        // A case that does not apply needs no rule.
        if (status != Status::skipped)
            seen[index->find(id).value()] |= only(status == Status::not_applicable ? Status::pass : status);
    }

    StatusSet of(std::string_view id) const {
        const auto row = index->find(id);
        const StatusSet statuses = row ? seen[*row] : not_observed;
        // A later run may see both outcomes itself, and then calls the case unstable.
        return varies(statuses) ? statuses | only(Status::unstable) : statuses;
    }
};

template <class Test>
void repeat_cases(const Target& target, const RunOptions& options, int times, Observations& observed,
                  Test is_doubtful) {
    std::vector<Case> cases;
    for (Row row = 0; row < observed.results.size(); ++row) {
        if (is_doubtful(observed.seen[row]) && why_undefined(observed.results.cases().case_at(row)).empty())
            cases.push_back(parse_case(observed.results.cases().id(row)));
    }
    if (cases.empty()) return;
    const Selection selection{{loose_suite(std::move(cases))}};
    for (int time = 0; time < times; ++time) {
        // A new worker each time, whose memory is laid out anew.
        Supervisor supervisor(target, options);
        if (!supervisor.run(selection, [&](const Result& result) { observed.add(result.id, result.outcome.status); }))
            throw Interrupted();
    }
}

/// Says why it could not, if so.
std::string find_unstable(Observations& observed, const BlessOptions& options, const Installation& installation) {
    constexpr auto by_chance = static_cast<StatusSet>(only(Status::unstable) * 2 - 1);
    const auto is_doubtful = [](StatusSet seen) { return (seen & by_chance) != 0; };
    if (options.repeats == 0 || std::none_of(observed.seen.begin(), observed.seen.end(), is_doubtful)) return {};
    const std::vector<Target> targets = installation.targets();
    const auto target = std::find_if(targets.begin(), targets.end(),
                                     [&](const Target& each) { return each.name == observed.record().target; });
    if (target == targets.end()) return "the target is not installed here";
    if (observed.record().command.find("--wrap") != std::string::npos) return "the run used --wrap";
    try {
        if (entry_in(Supervisor(*target, options.run).description(), fingerprint_entry) !=
            entry_in(observed.record().description, fingerprint_entry))
            return "the results are from another machine or an earlier build";
    } catch (const Unavailable& error) {
        return error.what();
    }
    repeat_cases(*target, options.run, options.repeats, observed, is_doubtful);
    repeat_cases(*target, options.run, repeats_when_varying, observed, varies);
    return {};
}

/// Says so if the section was of another edition, which may have been another file of the same name.
std::string revise_suite(const SuiteReference& suite, const Observations& observed, const Installation& installation,
                         Expected& expected) {
    const Selection selection{{load_suite(suite.source, installation.suites())}};
    const std::string& edition = selection.suites.front().edition;
    const std::string& name = selection.suites.front().name;
    adopt_former_section(expected, name, former_suite_name(suite.source), edition);
    Section& section = expected.sections[name];
    const bool was_outdated = section.is_outdated(edition);
    CaseTable cases;
    std::vector<StatusSet> outcomes;
    std::vector<bool> listed(observed.results.size());
    for (CaseStream stream(selection); const auto selected = stream.next();) {
        cases.add(selected->id, as_run_text(selected->item, observed.record().min_rank));
        outcomes.push_back(observed.of(selected->id));
        if (const auto row = observed.index->find(selected->id)) {
            listed[*row] = true;
        } else if (section.is_outdated(edition)) {
            throw InputError(fmt::format("the suite {} has changed since it was blessed; run all of it", suite.name));
        }
    }
    for (Row row = 0; row < observed.results.size(); ++row) {
        if (listed[row] || observed.results.kind(row).suite != suite.name) continue;
        const std::string id = observed.results.cases().id(row);
        if (!listed[*observed.index->find(id)] && why_undefined(observed.results.cases().case_at(row)).empty())
            throw InputError(fmt::format("the suite {} no longer has {}; run it again", suite.name, id));
    }
    const auto& rules = section.expectations = revise(cases, section.expectations, outcomes);
    section.edition = std::any_of(rules.begin(), rules.end(), std::mem_fn(&Expectation::is_general)) ? edition : "";
    return was_outdated
               ? fmt::format("  [{}] was of another edition of the suite, and is now of {}.\n", name, suite.source)
               : "";
}

/// Cases that ran by id belong to no known whole that a rule could be exact in, so they are recorded by id.
void revise_loose_cases(const Observations& observed, const Installation& installation, Expected& expected) {
    const ResultTable& results = observed.results;
    const SuiteHasCase suite_has = suite_membership(installation.suites());
    const std::vector<StatusSet> before = allowed_outcomes(results, expected, suite_has);
    auto& entries = expected.sections[std::string(loose_cases)].expectations;
    std::map<std::string, Expectation> former;
    std::erase_if(entries, [&](const Expectation& entry) {
        const std::string* id = entry.rule.single_case();
        return id != nullptr && observed.of(*id) != not_observed && (former.emplace(*id, entry), true);
    });
    const std::vector<StatusSet> without = former.empty() ? before : allowed_outcomes(results, expected, suite_has);
    std::vector<Expectation> added;
    std::set<std::string> done;
    for (Row row = 0; row < results.size(); ++row) {
        const std::string id = results.cases().id(row);
        const StatusSet wanted = revised_outcomes(before[row], observed.of(id));
        if (wanted == without[row] || !done.insert(id).second) continue;
        added.push_back(former.contains(id) ? former.at(id) : Expectation{wanted, rule_for_case(id)});
        added.back().statuses = wanted;
    }
    entries.insert(entries.begin(), added.begin(), added.end());
    std::stable_sort(
        entries.begin(),
        std::stable_partition(entries.begin(), entries.end(),
                              [](const Expectation& entry) { return entry.rule.single_case() != nullptr; }),
        [](const Expectation& left, const Expectation& right) {
            return *left.rule.single_case() < *right.rule.single_case();
        });
    if (entries.empty() && expected.sections[std::string(loose_cases)].lines_above.empty())
        expected.sections.erase(std::string(loose_cases));
}

std::string dropped_comments(const Expected& before, const std::string& after) {
    std::string text;
    for (const auto& [suite, section] : before.sections) {
        for (const Expectation& each : section.expectations) {
            std::vector<std::string> comments = each.lines_above;
            comments.push_back(each.comment);
            for (const std::string& comment : comments) {
                if (after.find(comment) == std::string::npos)
                    text += fmt::format("  Dropped with its rule: {}\n", one_line(comment, 200));
            }
        }
    }
    return text;
}

struct Blessing {
    Path file;
    std::string text;
    std::string message;
};

Blessing bless_target(Observations& observed, const BlessOptions& options, const Installation& installation) {
    const TargetName& target = observed.record().target;
    const Baseline baseline = load_baseline(options.expected, target);
    for (const StoredRun* run : observed.runs) read_results(*run, observed.results);
    observed.index.emplace(observed.results.cases());
    observed.seen.resize(observed.results.size());
    for (Row row = 0; row < observed.results.size(); ++row)
        observed.add(observed.results.cases().id(row), observed.results.status(row));
    // Between builds, a difference is a fix or a regression, and must not be recorded as chance.
    const auto is_other_build = [&](const StoredRun* run) {
        return entry_in(run->record.description, fingerprint_entry) !=
               entry_in(observed.record().description, fingerprint_entry);
    };
    const auto other = std::find_if(observed.runs.begin(), observed.runs.end(), is_other_build);
    if (other != observed.runs.end() && std::any_of(observed.seen.begin(), observed.seen.end(), varies)) {
        throw InputError(fmt::format("{} and {} disagree, and are from different builds; bless one of them",
                                     observed.runs.front()->folder.string(), (*other)->folder.string()));
    }
    const std::string not_repeated = find_unstable(observed, options, installation);

    Expected expected = baseline.expected;
    std::map<std::string, SuiteReference> revised;
    std::string notes;
    for (const StoredRun* run : observed.runs) {
        for (const SuiteReference& suite : run->record.suites) {
            const auto [first, added] = revised.try_emplace(suite.name, suite);
            if (first->second.edition != suite.edition)
                throw InputError(
                    fmt::format("the results of {} are of two different suites named {}; bless one of them",
                                target.text(), suite.name));
            if (added && suite.name != loose_cases) notes += revise_suite(suite, observed, installation, expected);
        }
    }
    revise_loose_cases(observed, installation, expected);

    Blessing blessing{options.expected / expected_file_of(target), to_text(expected), ""};
    size_t rules = 0;
    for (const auto& [suite, section] : expected.sections) rules += section.expectations.size();
    const bool unchanged = !baseline.file.empty() && !baseline.borrowed && blessing.text == to_text(baseline.expected);
    blessing.message = fmt::format("{}: {} in {}{}\n", target.text(), counted(rules, "rule"), blessing.file.string(),
                                   unchanged ? ", unchanged" : "");
    if (is_symlink(blessing.file))
        blessing.message += fmt::format("  That is a link to {}.\n", file_behind(blessing.file).string());
    const auto varying = std::count_if(observed.seen.begin(), observed.seen.end(), varies);
    if (varying > 0)
        blessing.message += fmt::format("  Unstable: {} had more than one outcome.\n", counted(varying, "case"));
    if (!not_repeated.empty())
        blessing.message += fmt::format("  Failures were not repeated to find unstable cases: {}.\n", not_repeated);
    blessing.message += notes + dropped_comments(baseline.expected, blessing.text);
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
            if (is_same_file && one.text != other.text)
                throw InputError(
                    fmt::format("{} and {} are one file, but their targets' results differ; give each its own",
                                one.file.string(), other.file.string()));
        }
    }
    std::string message;
    for (const Blessing& blessing : blessings) {
        update_file(blessing.file, blessing.text);
        message += blessing.message;
    }
    return message;
}

}  // namespace bcast
