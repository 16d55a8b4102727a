#include "suites/ctest/conformance.hpp"

#include <fmt/core.h>
#include <gtest/gtest.h>

#include <algorithm>

#include "store/merge.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace bcast {
namespace {

/// Each is run by one test.
using Parts = std::vector<Selection>;

Parts parts_of(const std::vector<std::string>& suites, const Installation& installation) {
    Parts parts;
    for (const std::string& name : suites) {
        Selection part{{load_suite(name, installation.suites())}};
        const size_t before = parts.size();
        for (const Op& op : op_table()) {
            part.op = &op;
            if (CaseStream(part).next()) parts.push_back(part);
        }
        if (parts.size() == before) throw InputError(fmt::format("the suite {} has no case", name));
    }
    return parts;
}

std::string name_of(const Selection& part) {
    return fmt::format("{}/{}", part.suites.front().name, part.op->name);
}

bool names(const std::string& required, const Target& target) {
    return required == "all" || required == target.name.device || required == target.name.text();
}

class TargetTests {
public:
    TargetTests(const ConformanceOptions& options, Target target, std::shared_ptr<const Parts> parts)
        : options_(options), target_(std::move(target)), parts_(std::move(parts)) {}

    void start() const {
        std::filesystem::remove_all(parts_folder());
        RunRecord record = whole_record();
        RunWriter writer(report_folder(), record);
        try {
            WorkerProcess(target_, {}).describe();
        } catch (const Unavailable& error) {
            conclude(writer.finish(RunState::unavailable, error.what()), writer.table, true);
        }
    }

    void run(const Selection& part) const {
        const FinishedRun finished = run_target(target_, part, {}, parts_folder() / name_of(part), "ctest");
        conclude(finished.run, finished.results(), false);
    }

    void report() const {
        std::vector<StoredRun> runs;
        for (const Selection& part : *parts_) {
            if (exists(parts_folder() / name_of(part) / record_file))
                runs.push_back(find_runs(parts_folder() / name_of(part)).front());
        }
        const auto is_complete = [](const StoredRun& run) { return run.record.state == RunState::complete; };
        const auto complete = static_cast<size_t>(std::ranges::count_if(runs, is_complete));
        const bool unavailable = complete == 0 && !runs.empty() && runs.front().record.state == RunState::unavailable;
        RunRecord record = whole_record();
        if (complete > 0) record.description = std::ranges::find_if(runs, is_complete)->record.description;
        RunWriter writer(report_folder(), record);
        for (const StoredRun& run : runs) interleave({&run, 1}, writer);
        const StoredRun whole =
            unavailable ? writer.finish(RunState::unavailable, runs.front().record.reason)
            : complete == parts_->size()
                ? writer.finish(RunState::complete)
                : writer.finish(RunState::partial,
                                fmt::format("{} of this target's {} tests ran to their end", complete, parts_->size()));
        std::filesystem::remove_all(parts_folder());
        conclude(whole, writer.table, true);
    }

private:
    Path report_folder() const { return Path(options_.reports) / target_.name.text(); }
    /// Outside the reports, where a part would be taken for a run of its own.
    Path parts_folder() const { return Path(options_.reports + ".parts") / target_.name.text(); }

    RunRecord whole_record() const {
        Selection whole;
        for (const Selection& part : *parts_) {
            if (find_named(whole.suites, part.suites.front().name) == nullptr)
                whole.suites.push_back(part.suites.front());
        }
        RunRecord record = record_for(target_, whole);
        record.command = "ctest";
        return record;
    }

    bool is_required() const {
        const auto names_it = [&](const std::string& name) { return names(name, target_); };
        return std::ranges::any_of(options_.required, names_it);
    }

    void conclude(const StoredRun& run, const ResultTable& results, bool with_reports) const {
        Assessment assessment =
            assess(run, results, load_baseline(options_.expected, target_.name), options_.installation);
        if (with_reports) {
            seek_defects(assessment, {&target_});
            write_reports(assessment);
        }
        std::string summary = summary_text(assessment, report_folder());
        summary += fmt::format("Report: {}\n", (report_folder() / "report.md").string());
        const ExitStatus status = exit_status(assessment);
        if (assessment.verdict.deviation_count() > 0) {
            const Path workers = target_.worker.parent_path().parent_path();
            FAIL() << summary << "To run those commands: export PATH="
                   << shell_word((options_.installation.prefix / "bin").string()) << ":\"$PATH\""
                   << (target_.adapter || std::filesystem::weakly_canonical(workers) ==
                                              options_.installation.prefix / "libexec/bcast"
                           ? ""
                           : " BCAST_WORKERS=" + shell_word(workers.string()));
        }
        if (run.record.state == RunState::unavailable && is_required()) FAIL() << summary << "This target is required.";
        if (status != ExitStatus::as_expected) GTEST_SKIP() << summary;
        fmt::print("{}", summary);
    }

    const ConformanceOptions& options_;
    Target target_;
    std::shared_ptr<const Parts> parts_;
};

std::vector<std::string> suites_for(const Target& target, const ConformanceOptions& options) {
    const bool slow = target.overhead == Overhead::per_net;
    std::vector<std::string> suites = slow ? options.slow_suites : options.suites;
    if (!suites.empty()) return suites;
    if (target.is_optimiser) return {"rewrites", "witnesses"};
    suites = slow ? std::vector<std::string>{"smoke", "witnesses"}
                  : std::vector<std::string>{"grid", "grid-onnx", "standard", "witnesses"};
    // A suite that is named after an engine has what only that engine can do.
    if (exists(options.installation.suites() / (target.name.engine + ".toml"))) suites.push_back(target.name.engine);
    return suites;
}

ConformanceTest failing_test(const std::string& name, const std::string& message) {
    return {name, {"broadcast"}, "", Stage::cases, false, [message] { FAIL() << message; }};
}

}  // namespace

std::vector<ConformanceTest> conformance_tests(const ConformanceOptions& options) {
    const std::vector<Target> targets = options.adapter.empty()
                                            ? find_targets({options.workers.begin(), options.workers.end()})
                                            : options.installation.adapted;
    std::map<std::vector<std::string>, std::shared_ptr<const Parts>> parts_by_suites;
    std::vector<ConformanceTest> tests;
    for (const Target& target : targets) {
        const std::vector<std::string> suites = suites_for(target, options);
        auto& parts = parts_by_suites[suites];
        if (!parts) parts = std::make_shared<const Parts>(parts_of(suites, options.installation));
        const auto own = std::make_shared<const TargetTests>(options, target, parts);
        const TargetName& name = target.name;
        const auto add = [&](const std::string& test, Stage stage, std::function<void()> body) -> ConformanceTest& {
            return tests.emplace_back(ConformanceTest{name.text() + "/" + test,
                                                      {"broadcast", name.engine, name.build(), name.device},
                                                      name.text(),
                                                      stage,
                                                      target.overhead == Overhead::per_process,
                                                      std::move(body)});
        };
        add("start", Stage::start, [own] { own->start(); });
        // One skipped test says all there is to say of a device that the build lacks.
        if (!target.why_absent.empty()) continue;
        for (const Selection& part : *parts)
            add(name_of(part), Stage::cases, [own, &part] {
                own->run(part);
            }).labels.push_back(part.suites.front().name);
        add("report", Stage::report, [own] { own->report(); });
    }
    if (targets.empty())
        tests.push_back(
            failing_test("engines", "No engine is installed. Add one, as in: scripts/engine opencv 4.13.0"));
    for (const std::string& required : options.required) {
        const auto is_it = [&](const Target& target) { return names(required, target); };
        if (std::ranges::none_of(targets, is_it))
            tests.push_back(failing_test("required/" + required, "No target has the required device " + required));
    }
    return tests;
}

}  // namespace bcast
