#include "workflows/confirm.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "semantics/case_id.hpp"
#include "semantics/cause.hpp"
#include "semantics/well_formed.hpp"
#include "support/error.hpp"
#include "support/parallel.hpp"
#include "support/shell.hpp"
#include "support/text.hpp"
#include "workflows/replay.hpp"
#include "workflows/stored_defects.hpp"

namespace bcast {
namespace {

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
    return std::ranges::all_of(words, [&](std::string_view word) { return word.size() < 4 || output.contains(word); });
}

/// Whether a program failed with the status that bcast gave, and for its cause.
bool shows(const Outcome& outcome, const ShellResult& run, const std::optional<Outcome>& judged) {
    if (judged)
        return judged->status == outcome.status &&
               (outcome.cause.empty() || cause_key(judged->cause) == cause_key(outcome.cause));
    const bool refused = run.output.contains("refused:");
    if (outcome.status == Status::runtime_error) return refused && has_words_of(run.output, outcome.detail);
    if (outcome.status == Status::timeout) return run.status == timed_out;
    if (outcome.status != Status::crash) return false;
    // The detail begins with the signal or with what became of the device, and then has the engine's last words.
    const size_t colon = outcome.detail.find(':');
    const bool has_words = kind_of_cause(outcome.cause) != CauseKind::message || colon == std::string::npos ||
                           has_words_of(run.output, outcome.detail.substr(colon));
    return has_words && (run.status > 128 || (refused && outcome.detail.starts_with("left the device")));
}

/// What is read or written outside a buffer depends on the heap, so another program need not fare alike.
bool is_of_memory(const Outcome& outcome) {
    const CauseKind kind = kind_of_cause(outcome.cause);
    return may_be_chance(outcome.status) &&
           (kind == CauseKind::unknown || kind == CauseKind::unwritten || kind == CauseKind::unexplained ||
            kind == CauseKind::memory || kind == CauseKind::overrun);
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
        const std::string replay = replay_command(target);
        if (replay.empty()) return {Confirmation::Verdict::unconfirmed, result, "this runner has no replay program"};
        const ScratchFolder folder;
        const Outcome& outcome = result.outcome;
        const Staging staging(result.id, outcome, target.min_rank, description);
        stage_replay(folder.path(), staging, target);
        const auto run_under = [&](const std::string& checker, double seconds) {
            // glibc then fills new memory, so that an element which is never written is not right by luck.
            return run_shell(
                fmt::format("cd {} && env GGML_NO_BACKTRACE=1 MALLOC_PERTURB_=8 {} {} {}",
                            shell_word(folder.path().string()), shell_words(target.environment()), checker, replay),
                seconds);
        };
        const double wanted = outcome.status == Status::timeout ? longest_hang_seconds : longest_run_seconds;
        const ShellResult run = run_under("", std::min(wanted, seconds_until(deadline)));
        if (run.status == timed_out && seconds_until(deadline) <= 0) return {Confirmation::Verdict::not_tried, result};
        const auto lines = lines_of(trim(run.output));
        const std::optional<Outcome> judged = judge_replay(folder.path(), staging);
        const std::string last_words =
            judged          ? one_line(fmt::format("{} {}", info(judged->status).name, judged->detail), 120)
            : lines.empty() ? ""
                            : one_line(lines.back(), 120);
        if (shows(outcome, run, judged)) return {Confirmation::Verdict::confirmed, result, last_words};
        // Python itself does not pass a memory checker.
        if (!target.adapter && is_of_memory(outcome) &&
            run_under(memory_checker(), seconds_until(deadline)).status == memory_error)
            return {Confirmation::Verdict::confirmed, result, "a memory checker finds an error"};
        return {Confirmation::Verdict::unconfirmed, result, last_words};
    }

    Confirmation by_company(const Result& result) const {
        Batch batch{{}, 0, false, parse_company(result.outcome.company)};
        for (const Order& order : orders_for(batch.company)) {
            if (!std::ranges::contains(batch.ids, order.id)) batch.ids.emplace_back(order.id);
        }
        for (const auto& verdict : BatchJudge(target, {}, false).judge(batch).verdicts) {
            if (verdict && verdict->status == Status::unstable)
                return {Confirmation::Verdict::repeated, result, one_line(verdict->detail, 120)};
        }
        return {Confirmation::Verdict::unconfirmed, result, "its company did not bring it about again"};
    }
};

}  // namespace

std::string Confirmation::text(const TargetName& target) const {
    constexpr std::array<std::string_view, 4> words{"confirmed", "repeated", "UNCONFIRMED", "untried"};
    return fmt::format("{} {} {} {}: {}", words[static_cast<size_t>(verdict)], target.text(),
                       info(result.outcome.status).name, result.id, evidence);
}

std::vector<Result> failures_to_confirm(const StoredRun& run) {
    std::vector<Result> failures;
    const ResultTable results = read_results(run);
    const Explanation explanation = explain_stored(std::array{&run}, results);
    std::vector<Rows> members(explanation.list.defects.size());
    for (Row row = 0; row < results.size(); ++row) {
        const DefectNumber number = explanation.defect_of[row];
        if (number != no_defect && is_checked(results.status(row)) && !is_right(results.status(row)))
            members[number].push_back(row);
    }
    Rows rows;
    for (const Rows& its : members) {
        if (!its.empty()) rows.push_back(results.cases().simplest(its));
    }
    const std::map<Row, Result> read = read_rows(run, rows);
    for (const Row row : rows) {
        if (why_undefined(results.cases().case_at(row)).empty()) failures.push_back(read.at(row));
    }
    return failures;
}

std::vector<Confirmation> confirm(const std::vector<Result>& failures, const Target& target,
                                  const Installation& installation, Deadline deadline) {
    const Description description = WorkerProcess(target, {}).describe();
    const Confirmer confirmer{target, description, installation, deadline};
    std::vector<Confirmation> confirmations(failures.size());
    // On a GPU too, since most of a program's time is its start.
    for_each_in_parallel(failures.size(), [&](size_t i) {
        const Result& result = failures[i];
        confirmations[i] = seconds_until(deadline) <= 0     ? Confirmation{Confirmation::Verdict::not_tried, result}
                           : result.outcome.company.empty() ? confirmer.by_reproducer(result)
                                                            : confirmer.by_company(result);
    });
    return confirmations;
}

}  // namespace bcast
