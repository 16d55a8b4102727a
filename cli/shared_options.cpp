#include "cli/shared_options.hpp"

#include <fmt/core.h>
#include <wordexp.h>

#include <algorithm>

#include "rules/rule_parser.hpp"
#include "semantics/case_id.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace bcast::cli {
namespace {

constexpr unsigned most_jobs = 1024;

/// Memory checkers slow a worker down about this much.
constexpr double wrapped_slowdown = 30;

std::vector<std::string> words_of(const std::string& command) {
    wordexp_t expansion{};
    if (wordexp(command.c_str(), &expansion, WRDE_NOCMD) != 0)
        throw InputError("--wrap takes one command with its arguments, and no pipe or redirection");
    std::vector<std::string> words(expansion.we_wordv, expansion.we_wordv + expansion.we_wordc);
    wordfree(&expansion);
    return words;
}

}  // namespace

std::vector<Option> SelectionOptions::options() {
    return {{"suites", "SUITE", &suites, "Suite names or TOML files (default: " + default_suite + ")"},
            {"--case", "ID", &ids, "A case by id; repeatable"},
            {"--cases", "FILE", &id_files, "A file of case ids, one a line"},
            {"--filter", "RULE", &filter, "Only the cases that a rule holds for"},
            {"--shard", "I/N", &shard, "Only every Nth case, starting with the Ith"}};
}

Selection SelectionOptions::selection(const Installation& installation) const {
    Selection selection;
    const bool by_id = !ids.empty() || !id_files.empty();
    for (const std::string& name : suites.empty() && !by_id ? std::vector<std::string>{default_suite} : suites) {
        Suite suite = load_suite(name, installation.suites());
        const Suite* namesake = find_named(selection.suites, suite.name);
        if (namesake != nullptr && namesake->source != suite.source)
            throw InputError(fmt::format("two suites are named {}; rename one file", suite.name));
        if (namesake == nullptr) selection.suites.push_back(std::move(suite));
    }
    std::vector<Case> cases;
    cases.reserve(ids.size());
    for (const std::string& id : ids) cases.push_back(parse_case(id));
    for (const std::string& file : id_files) {
        for (Case& item : parse_case_list(read_text(file), file)) cases.push_back(std::move(item));
    }
    if (by_id) selection.suites.push_back(loose_suite(std::move(cases)));
    if (!filter.empty()) selection.filter = parse_rule(filter);
    selection.shard = Shard::parse(shard);
    return selection;
}

std::vector<Option> ExecutionOptions::options() {
    return {{"-j,--jobs", "N", &jobs, "Workers at once (default: the usable cores; 1 on CUDA)"},
            {"--isolate", "", &isolate, "One net and one process for each case"},
            {"--timeout", "SECONDS", &timeout, "Time limit for a small case (default: 10); large cases get more"},
            {"--memory", "GB", &memory, "Memory for all workers (default: what is free); larger cases are skipped"},
            {"--wrap", "COMMAND", &wrap, "Run workers under a command, such as valgrind"}};
}

RunOptions ExecutionOptions::run_options(const Context& context) const {
    if (jobs > most_jobs) throw InputError(fmt::format("--jobs is past the limit of {}", most_jobs));
    if (timeout && !(*timeout > 0 && *timeout < 1e7)) throw InputError("--timeout takes a positive number of seconds");
    if (memory && !(*memory >= 1e-9 && *memory < 1e7))
        throw InputError("--memory takes a positive number of gigabytes");
    RunOptions options{{}, jobs, isolate, static_cast<int64_t>(memory.value_or(0) * 1e9)};
    options.worker.interrupted = context.interrupted;
    options.worker.wrap = words_of(wrap);
    if (auto& words = options.worker.wrap; !words.empty() && Path(words.front()).filename() == "valgrind") {
        // Without an exit code, what valgrind finds would reach no verdict. The user's own options come later and win.
        words.insert(words.begin() + 1,
                     {"--quiet", "--error-exitcode=99",
                      "--suppressions=" + (context.installation.templates() / "valgrind.supp").string()});
    }
    if (!wrap.empty()) options.worker.time_limit *= wrapped_slowdown;
    if (timeout) options.worker.time_limit = Seconds(*timeout);
    std::vector<std::string> typed;
    if (timeout) typed.push_back(fmt::format("--timeout {}", *timeout));
    if (!wrap.empty()) typed.push_back("--wrap " + shell_word(wrap));
    options.as_typed = join(typed, " ");
    return options;
}

Option ExpectedOption::option() {
    return {"--expected", "DIR", &folder, "The folder of expected files (default: the one that ships with bcast)"};
}

Path ExpectedOption::existing(const Installation& installation) const {
    if (folder.empty()) return installation.expected();
    if (!is_directory(Path(folder))) {
        if (exists(Path(folder))) throw InputError(fmt::format("--expected takes a folder, and {} is not one", folder));
        fmt::print(stderr, "bcast: the expected folder {} does not exist yet\n", folder);
    }
    return folder;
}

std::vector<Option> operator+(std::vector<Option> some, const std::vector<Option>& more) {
    some.insert(some.end(), more.begin(), more.end());
    return some;
}

std::vector<Target> chosen_targets(const std::vector<std::string>& names, const Installation& installation) {
    if (names.empty()) {
        std::vector<Target> all = installation.adapted.empty() ? installation.targets() : installation.adapted;
        std::erase_if(all, [](const Target& target) {
            if (target.adapter) return target.compile_seconds > 0;
            return !target.why_absent.empty() || target.overhead == Overhead::per_net;
        });
        if (all.empty()) all = installation.adapted;
        if (all.empty())
            throw InputError(
                "no target to run by default; see bcast targets, and name one with --target or add one with "
                "scripts/engine");
        return all;
    }
    std::vector<Target> chosen;
    for (const std::string& name : names) {
        const Target target = installation.target(name);
        if (std::ranges::none_of(chosen, [&](const Target& each) { return each.name == target.name; }))
            chosen.push_back(target);
    }
    return chosen;
}

ExitStatus combined(const std::vector<ExitStatus>& statuses, bool named) {
    const auto any = [&](ExitStatus status) { return std::ranges::contains(statuses, status); };
    for (const ExitStatus status : {ExitStatus::interrupted, ExitStatus::bad_input, ExitStatus::not_as_expected}) {
        if (any(status)) return status;
    }
    return !any(ExitStatus::as_expected) || (named && any(ExitStatus::cannot_run)) ? ExitStatus::cannot_run
                                                                                   : ExitStatus::as_expected;
}

}  // namespace bcast::cli
