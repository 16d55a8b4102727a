#include "workflows/confirm.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <future>

#include "defects/findings.hpp"
#include "runners/supervisor/machine.hpp"
#include "semantics/case_id.hpp"
#include "semantics/well_formed.hpp"
#include "support/error.hpp"
#include "support/shell.hpp"
#include "support/text.hpp"
#include "workflows/repro.hpp"

namespace bcast {
namespace {

using Verdict = Confirmation::Verdict;

constexpr double longest_run_seconds = 600;
constexpr double longest_hang_seconds = 30;
constexpr int timed_out = 124;
constexpr int memory_error = 99;

/// Whether a refusal is for the same reason. The last word of a detail may be cut short.
bool has_words_of(std::string_view output, std::string_view detail) {
    std::string letters(detail.substr(0, detail.rfind(' ')));
    std::replace_if(
        letters.begin(), letters.end(), [](unsigned char each) { return std::isalpha(each) == 0 && each != '_'; }, ' ');
    const auto words = split(letters, ' ');
    return std::all_of(words.begin(), words.end(), [&](std::string_view word) {
        return word.size() < 4 || output.find(word) != std::string_view::npos;
    });
}

/// Whether a reproducer failed in the way that bcast said.
bool shows(const Outcome& outcome, const ShellResult& run) {
    const auto says = [&](std::string_view words) { return run.output.find(words) != std::string::npos; };
    const bool died = run.status > 128;
    switch (outcome.status) {
        case Status::wrong_value:
            return says("wrong value") || says("wrong type") || died;
        case Status::wrong_shape:
        case Status::wrong_type:
            return says("wrong type or shape");
        case Status::runtime_error:
            return says("refused:") && has_words_of(run.output, outcome.detail);
        case Status::accepted_invalid:
            return says("invalid shapes accepted");
        case Status::timeout:
            return run.status == timed_out;
        case Status::crash:
            return died || (outcome.detail.starts_with("left the device") && says("refused:"));
        default:
            return died || says("wrong ");
    }
}

double seconds_until(Deadline deadline) {
    return deadline == Deadline::max() ? longest_run_seconds
                                       : Seconds(deadline - std::chrono::steady_clock::now()).count();
}

struct Confirmer {
    const Target& target;
    const Description& description;
    const Installation& installation;
    Deadline deadline;

    std::string memory_checker() const {
        if (target.name.device.starts_with("cuda"))
            return fmt::format("compute-sanitizer --error-exitcode {}", memory_error);
        return fmt::format("valgrind --quiet --error-exitcode={} {}", memory_error,
                           shell_word("--suppressions=" + (installation.templates() / "valgrind.supp").string()));
    }

    Confirmation by_reproducer(const Result& result) const {
        const ScratchFolder folder;
        const Outcome& outcome = result.outcome;
        write_file(folder.path() / "replay.txt", write_reproducer(folder.path(), {parse_case(result.id), outcome},
                                                                  target, description, installation));
        const Path replay = absolute(target.worker.parent_path() / replay_file);
        if (!exists(replay) && !exists(folder.path() / "run.sh"))
            return {Verdict::unconfirmed, result, "this runner has no reproducer"};
        const auto run_under = [&](const std::string& checker, double seconds) {
            const std::string command =
                exists(replay) ? checker + " " + shell_word(replay.string()) : "./run.sh " + checker;
            return run_shell(
                fmt::format("cd {} && GGML_NO_BACKTRACE=1 {}", shell_word(folder.path().string()), command), seconds);
        };
        const double wanted = outcome.status == Status::timeout ? longest_hang_seconds : longest_run_seconds;
        const ShellResult run = run_under("", std::min(wanted, seconds_until(deadline)));
        if (run.status == timed_out && seconds_until(deadline) <= 0) return {Verdict::not_tried, result};
        const auto lines = lines_of(trim(run.output));
        const std::string last_words = lines.empty() ? "" : one_line(lines.back(), 120);
        if (shows(outcome, run)) return {Verdict::confirmed, result, last_words};
        // A fault of memory need not show in a program whose heap lies otherwise.
        if (may_be_chance(outcome.status) &&
            run_under(memory_checker(), seconds_until(deadline)).status == memory_error)
            return {Verdict::confirmed, result, "a memory checker finds an error"};
        return {Verdict::unconfirmed, result, last_words};
    }

    Confirmation by_company(const Result& result) const {
        Batch batch{{}, 0, false, parse_company(result.outcome.company)};
        for (const Order& order : orders_for(batch.company)) {
            if (std::find(batch.ids.begin(), batch.ids.end(), order.id) == batch.ids.end())
                batch.ids.emplace_back(order.id);
        }
        for (const auto& verdict : BatchJudge(target, {}, false).judge(batch).verdicts) {
            if (verdict && verdict->status == Status::unstable)
                return {Verdict::repeated, result, one_line(verdict->detail, 120)};
        }
        return {Verdict::unconfirmed, result, "its company did not bring it about again"};
    }
};

}  // namespace

std::string Confirmation::text(const TargetName& target) const {
    constexpr std::array<std::string_view, 4> words{"confirmed", "repeated", "UNCONFIRMED", "untried"};
    return fmt::format("{} {} {} {}: {}", words[static_cast<size_t>(verdict)], target.text(),
                       info(result.outcome.status).name, result.id, evidence);
}

std::vector<Result> failures_to_confirm(const StoredRun& run) {
    const ResultTable results = read_results(run);
    Rows rows;
    for (const Finding& finding : findings_in(results)) {
        if (is_right(finding.status) || !is_checked(finding.status)) continue;
        for (const Covering& covering : finding.rules) rows.push_back(results.cases().simplest(covering.rows));
    }
    const std::map<Row, Result> read = read_rows(run, rows);
    std::vector<Result> failures;
    for (const Row row : rows) {
        if (why_undefined(results.cases().case_at(row)).empty()) failures.push_back(read.at(row));
    }
    return failures;
}

std::vector<Confirmation> confirm(const std::vector<Result>& failures, const Target& target,
                                  const Description& description, const Installation& installation, Deadline deadline) {
    const Confirmer confirmer{target, description, installation, deadline};
    std::vector<Confirmation> confirmations(failures.size());
    std::atomic<size_t> next = 0;
    const auto work = [&] {
        for (size_t i = next++; i < failures.size(); i = next++) {
            const Result& result = failures[i];
            confirmations[i] = seconds_until(deadline) <= 0     ? Confirmation{Verdict::not_tried, result}
                               : result.outcome.company.empty() ? confirmer.by_reproducer(result)
                                                                : confirmer.by_company(result);
        }
    };
    std::vector<std::future<void>> threads;
    // On a GPU too, since most of a reproducer's time is its start.
    for (size_t i = 0; i < std::min<size_t>(usable_cores(), 8); ++i)
        threads.push_back(std::async(std::launch::async, work));
    for (auto& thread : threads) thread.get();
    return confirmations;
}

}  // namespace bcast
