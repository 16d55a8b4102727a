#include "workflows/survey.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <sstream>
#include <thread>

#include "reports/survey_report.hpp"
#include "reports/verdict_text.hpp"
#include "semantics/case_id.hpp"
#include "support/error.hpp"
#include "support/shell.hpp"
#include "support/text.hpp"
#include "workflows/confirm.hpp"
#include "workflows/stored_defects.hpp"

namespace bcast {
namespace {

using Clock = std::chrono::steady_clock;

/// How much of the time may have gone at the end of each stage. The rest is for packing.
constexpr double suites_until = 0.75;
constexpr double confirming_until = 0.88;
constexpr double repeating_until = 0.95;

/// For the experiments on one suite's failures.
constexpr double seeking_share = 0.08;

constexpr int repeats = 2;
constexpr uint64_t bare_cases = 200;
constexpr double longest_bare_seconds = 15;

/// Stands for the suite that is named after a target's engine.
constexpr std::string_view engines_own = "<engine>";

/// Breadth first, then the sizes that only a GPU has limits for, and last the long one.
const std::vector<std::string> suites_by_value{"witnesses", "smoke", "grid",    "grid-onnx", std::string(engines_own),
                                               "sample",    "large", "standard"};

/// Interrupts a run at a deadline, or when the user does.
class Alarm {
public:
    Alarm(Deadline deadline, const std::atomic<bool>* user)
        : thread_([this, deadline, user](const std::stop_token& stop) {
              while (!stop.stop_requested() && !rang) {
                  rang = Clock::now() >= deadline || (user != nullptr && *user);
                  std::this_thread::sleep_for(std::chrono::milliseconds(10));
              }
          }) {}

    std::atomic<bool> rang = false;

private:
    std::jthread thread_;
};

/// Of an even sample of the cases that the engine survives.
std::optional<double> bare_seconds_a_case(const Target& target, const ResultTable& results, double most_seconds) {
    std::string ids;
    for (Row row = 0; row < results.size(); row += static_cast<Row>(results.size() / bare_cases) | 1U) {
        if (!may_be_chance(results.status(row)) && !is_left_out(results.status(row)))
            ids += results.cases().id(row) + "\n";
    }
    const ScratchFolder folder;
    write_file(folder.path() / "ids", ids);
    const ShellResult run =
        run_shell(fmt::format("OPENBLAS_NUM_THREADS=1 {} --bare-loop {} <{} 2>/dev/null | tail -n 1",
                              shell_words(target.command()), shell_word(target.name.device),
                              shell_word((folder.path() / "ids").string())),
                  most_seconds);
    double cases = 0;
    double seconds = 0;
    return std::istringstream(run.output) >> cases >> seconds && cases > 0 ? std::optional(seconds / cases)
                                                                           : std::nullopt;
}

class Survey {
public:
    Survey(const SurveyOptions& options, const Installation& installation,
           const std::function<void(const std::string&)>& say)
        : options_(options), installation_(installation), say_(say), runs_(options.targets.size()) {}

    SurveyResult run() {
        const std::vector<std::string>& suites = options_.suites.empty() ? suites_by_value : options_.suites;
        const size_t count = options_.targets.size();
        for (const std::string& suite : suites) {
            // Every target gets to start. After that, one finished suite is worth more than two halves.
            for (size_t i = 0; i < count; ++i)
                run_suite(
                    i, suite,
                    at(&suite == suites.data() ? suites_until * static_cast<double>(i + 1) / static_cast<double>(count)
                                               : suites_until));
        }
        for (size_t i = 0; i < count; ++i)
            confirm_failures(i, Clock::now() + (at(confirming_until) - Clock::now()) / static_cast<int64_t>(count - i));
        for (int time = 1; time <= repeats; ++time) {
            for (size_t i = 0; i < count; ++i) repeat_doubtful(i, time);
        }
        return pack();
    }

private:
    Deadline at(double share) const {
        return start_ + std::chrono::duration_cast<Clock::duration>(options_.time * share);
    }

    bool is_past(Deadline deadline) const {
        const auto* user = options_.run.worker.interrupted;
        return Clock::now() >= deadline || (user != nullptr && *user);
    }

    /// What does not finish is set apart, where it can be read and does not keep the rest from being blessed.
    FinishedRun run_until(const Target& target, const Selection& selection, const Path& place,
                          Deadline deadline) const {
        const Alarm alarm(deadline, options_.run.worker.interrupted);
        RunOptions options = options_.run;
        options.worker.interrupted = &alarm.rang;
        FinishedRun finished = run_target(target, selection, options,
                                          options_.out / "unfinished" / place / target.name.text(), options_.command);
        if (finished.run.record.state != RunState::complete) return finished;
        const Path folder = options_.out / "results" / place / target.name.text();
        make_folder(folder.parent_path());
        rename(std::exchange(finished.run.folder, folder), folder);
        return finished;
    }

    /// What earlier suites showed is known, so that one defect has one id and costs its experiments once.
    void seek_defects_until(Assessment& assessment, size_t position, Deadline deadline) {
        const Alarm alarm(deadline, options_.run.worker.interrupted);
        EngineAtHand engine{&options_.targets[position], options_.run};
        engine.options.worker.interrupted = &alarm.rang;
        std::vector<const StoredRun*> earlier;
        for (const StoredRun& run : runs_[position]) earlier.push_back(&run);
        Knowledge& known = assessment.verdict.known;
        add_stored_defects(known, assessment.results, stored_defects(earlier).defects);
        for (const Row row : assessment.verdict.deviations[static_cast<size_t>(Deviation::new_failure)])
            known.accounted[row] = known_by_condition(known.defects, assessment.results, row);
        seek_defects(assessment, engine);
    }

    void run_suite(size_t position, const std::string& wanted, Deadline deadline) {
        const Target& target = options_.targets[position];
        const std::string name = wanted == engines_own ? target.name.engine : wanted;
        if (wanted == engines_own && !exists(installation_.suites() / (name + ".toml"))) return;
        if (options_.suites.empty() && target.overhead == Overhead::per_net &&
            (name == "standard" || name.starts_with("grid")))
            return;
        const Selection selection{{load_suite(name, installation_.suites())}};
        SurveyRow& row = rows_.emplace_back(
            SurveyRow{target.name.text(), selection.suites.front().name, "not run, for lack of time"});
        if (is_past(deadline)) return;
        try {
            const auto start = Clock::now();
            const FinishedRun finished = run_until(target, selection, Path("suites") / row.suite, deadline);
            Assessment assessment =
                assess(finished.run, finished.results(), load_baseline(options_.expected, target.name), installation_);
            row.seconds = Seconds(Clock::now() - start).count();
            seek_defects_until(assessment, position,
                               std::min(at(confirming_until), Clock::now() + (at(seeking_share) - start_)));
            write_reports(assessment);
            row.results = counts_text(finished.results().counts());
            row.gate = verdict_text(assessment);
            const bool complete = finished.run.record.state == RunState::complete;
            if (assessment.verdict.deviation_count() > 0) statuses_.push_back(ExitStatus::not_as_expected);
            if (complete) statuses_.push_back(exit_status(assessment));
            if (complete) row.cases = finished.results().size();
            if (complete && row.cases >= bare_cases && finished.results().checked() > 0)
                row.bare_seconds_a_case = bare_seconds_a_case(
                    target, finished.results(),
                    std::min(longest_bare_seconds, Seconds(at(confirming_until) - Clock::now()).count()));
            runs_[position].push_back(finished.run);
        } catch (const Interrupted&) {
            return;
        } catch (const WorkerError& error) {
            // One broken target must not cost the others their visit.
            row.results = one_line(error.what(), 300);
            statuses_.push_back(ExitStatus::bad_input);
        }
        say_(fmt::format("{} {}: {}. {}", row.target, row.suite, row.results, row.gate));
    }

    void confirm_failures(size_t position, Deadline deadline) {
        std::vector<Result> failures;
        std::set<std::string> ids;
        for (const StoredRun& run : runs_[position]) {
            for (Result& failure : failures_to_confirm(run)) {
                if (ids.insert(failure.id).second) failures.push_back(std::move(failure));
            }
        }
        if (failures.empty()) return;
        std::ranges::stable_sort(failures, [](const Result& left, const Result& right) {
            return left.outcome.status < right.outcome.status;
        });
        const Target& target = options_.targets[position];
        for (const Confirmation& each :
             confirm(failures, target, installation_, is_past(deadline) ? start_ : deadline)) {
            confirmations_.push_back(each.text(target.name));
            if (each.verdict == Confirmation::Verdict::unconfirmed) statuses_.push_back(ExitStatus::not_as_expected);
        }
    }

    /// What `bless` would do where the device is, to find the cases whose outcome varies.
    void repeat_doubtful(size_t position, int time) {
        std::vector<Case> cases;
        for (const StoredRun& run : runs_[position]) {
            if (run.record.state != RunState::complete) continue;
            for (ResultReader reader(run); const Result* result = reader.next();) {
                if (may_be_chance(result->outcome.status)) cases.push_back(parse_case(result->id));
            }
        }
        if (cases.empty() || is_past(at(repeating_until))) return;
        try {
            run_until(options_.targets[position], {{loose_suite(std::move(cases))}},
                      Path("repeats") / std::to_string(time), at(repeating_until));
        } catch (const Interrupted&) {
            return;
        } catch (const WorkerError& error) {
            say_(error.what());
            statuses_.push_back(ExitStatus::bad_input);
        }
    }

    SurveyResult pack() const {
        const Path folder = weakly_canonical(options_.out);
        const std::string name = folder.filename().string();
        const std::string report = survey_report(rows_, confirmations_, name);
        write_file(folder / "README.md", report);
        if (!confirmations_.empty()) write_file(folder / "confirmations.txt", join(confirmations_, "\n") + "\n");
        const Path archive = folder.string() + ".tar.gz";
        const ShellResult packing =
            run_shell(fmt::format("find {0} -type d -empty -delete; tar -czf {1} -C {2} --exclude=listing.md -- {3}",
                                  shell_word(folder.string()), shell_word(archive.string()),
                                  shell_word(folder.parent_path().string()), shell_word(name)),
                      600);
        if (packing.status != 0)
            throw InputError(fmt::format("the results are in {}, but cannot be packed: {}", folder.string(),
                                         one_line(packing.output, 200)));
        return {report, archive, statuses_};
    }

    const SurveyOptions& options_;
    const Installation& installation_;
    const std::function<void(const std::string&)>& say_;
    Deadline start_ = Clock::now();
    std::vector<std::vector<StoredRun>> runs_;  ///< By target.
    std::vector<SurveyRow> rows_;
    std::vector<std::string> confirmations_;
    std::vector<ExitStatus> statuses_;
};

}  // namespace

SurveyResult survey(const SurveyOptions& options, const Installation& installation,
                    const std::function<void(const std::string&)>& say) {
    const Path archive = weakly_canonical(options.out).string() + ".tar.gz";
    if ((exists(options.out) && !is_empty(options.out)) || exists(archive))
        throw InputError(
            fmt::format("{} or its archive exists; remove it or choose another --out", options.out.string()));
    // Bad input must not show only after minutes of a GPU's time.
    for (const std::string& suite : options.suites) load_suite(suite, installation.suites());
    for (const Target& target : options.targets) load_baseline(options.expected, target.name);
    const Descriptor lock = lock_folder(options.out);
    return Survey(options, installation, say).run();
}

}  // namespace bcast
