#include "workflows/report.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <deque>

#include "reports/backend_ops_csv.hpp"
#include "reports/history.hpp"
#include "reports/markdown.hpp"
#include "reports/page.hpp"
#include "reports/target_report.hpp"
#include "reports/verdict_text.hpp"
#include "store/merge.hpp"
#include "support/error.hpp"
#include "support/text.hpp"
#include "workflows/run.hpp"
#include "workflows/stored_defects.hpp"

namespace bcast {
namespace {

using RunsByTarget = std::map<TargetName, std::vector<StoredRun>>;

constexpr std::string_view index_title = "# Broadcasting support\n";

bool is_at(const std::vector<StoredRun>& runs, const Path& out) {
    std::error_code absent;
    return runs.size() == 1 && equivalent(runs[0].folder, out / runs[0].record.target.text(), absent);
}

Path default_out(const PublishOptions& options, const RunsByTarget& targets) {
    const bool in_place = options.folders.size() == 1 && std::ranges::all_of(targets, [&](const auto& target) {
                              return is_at(target.second, options.folders[0]);
                          });
    return in_place ? options.folders[0] : "report";
}

struct Gathered {
    StoredRun run;
    ResultTable results;
    Descriptor lock;
};

Gathered gather(const std::vector<StoredRun>& runs, const Path& out, bool brief) {
    const Path folder = out / runs[0].record.target.text();
    if (runs.size() == 1 && (brief || is_at(runs, out))) {
        require_all_shards(runs);
        Gathered gathered{runs[0], read_results(runs[0]), lock_folder(folder)};
        // Readers have their own interpreters.
        std::string& adapter = gathered.run.record.adapter_options;
        if (brief) adapter.resize(std::min(adapter.size(), adapter.find(" --python ")));
        return gathered;
    }
    if (brief)
        throw InputError(
            fmt::format("{} has several runs; merge them without --brief first", runs[0].record.target.text()));
    FinishedRun merged = merge_runs(runs, folder);
    ResultTable results = std::move(merged.writer->table);
    merged.writer.reset();
    return {merged.run, std::move(results), lock_folder(folder)};
}

/// An adapter's releases are not the native runner's.
std::vector<History> histories_of(const std::vector<TargetResults>& targets) {
    std::map<std::tuple<std::string, std::string, bool>, std::vector<Release>> lines;
    for (const TargetResults& target : targets) {
        const TargetName& name = target.record.target;
        if (!name.release.empty() && target.results.checked() > 0)
            lines[{name.engine, name.device, !target.record.adapter_options.empty()}].push_back(
                {name, target.results, target.explanation});
    }
    std::vector<History> histories;
    histories.reserve(lines.size());
    for (const auto& [line, releases] : lines) histories.push_back(history_of(releases));
    return histories;
}

}  // namespace

std::string publish(const PublishOptions& options, const Installation& installation) {
    RunsByTarget runs;
    for (const Path& folder : options.folders) {
        for (StoredRun& run : find_runs(folder)) {
            require_finished(run);
            runs[run.record.target].push_back(std::move(run));
        }
    }
    const Path out = options.out.empty() ? default_out(options, runs) : options.out;
    if (exists(out / "README.md") && !read_text(out / "README.md").starts_with(index_title)) {
        throw InputError(fmt::format("{} is not a bcast report and would be replaced; choose another --out",
                                     (out / "README.md").string()));
    }
    std::deque<Gathered> gathered;
    std::deque<Assessment> assessments;
    std::vector<TargetResults> targets;
    std::string summary = table_head({"Target", "Suites", "Results", "Gate"});
    std::string message;
    for (const auto& [name, its_runs] : runs) {
        std::vector<const StoredRun*> parts;
        for (const StoredRun& run : its_runs) parts.push_back(&run);
        const DefectList stored = stored_defects(parts);
        const Gathered& each = gathered.emplace_back(gather(its_runs, out, options.brief));
        const Path folder = out / name.text();
        Assessment& assessment = assessments.emplace_back(
            assess(each.run, each.results, load_baseline(options.expected, name), installation));
        seek_defects(assessment, {nullptr, {}, "no engine runs for a report"}, stored);
        if (options.brief) {
            write_file(folder / "report.md", brief_target_report(assessment));
        } else {
            write_reports(assessment);
        }
        const RunRecord& record = each.run.record;
        const char* part = record.filter.empty() ? "" : ", filtered";
        summary += table_row({fmt::format("[{0}]({0}/report.md)", name.text()),
                              code(join(names_in(record.suites), ", ")) + part, counts_text(each.results.counts()),
                              verdict_text(assessment)});
        message +=
            fmt::format("{}: {}. {}\n", name.text(), counts_text(each.results.counts()), verdict_text(assessment));
        if (each.results.size() == 0) continue;
        targets.push_back({record, each.results, assessment.explanation, assessment.expected_option});
        if (options.brief) continue;
        write_file(folder / "ops.md", ops_markdown(targets.back()));
        write_backend_ops(folder / "test-backend-ops.csv", name, each.results);
    }
    const std::vector<History> histories = histories_of(targets);
    write_file(out / "index.html", html_page(targets, histories, installation.templates() / "page", options.brief));
    const std::string history = histories.empty() ? "" : history_markdown(histories);
    if (!history.empty()) write_file(out / "history.md", history);
    write_file(
        out / "README.md",
        fmt::format(
            "{}\nA cell links to its defects. [index.html](index.html) shows each with a map of its shapes, and "
            "compares releases.{}\n\n{}\n## "
            "Targets\n\n{}",
            index_title,
            history.empty() ? "" : " [history.md](history.md) has each defect's first bad and first good release.",
            matrix_markdown(targets, options.brief), summary));
    return message +
           fmt::format("Matrix: {}\nPage: {}\n", (out / "README.md").string(), (out / "index.html").string()) +
           (history.empty() ? ""
                            : fmt::format("First bad and first good releases: {}\n", (out / "history.md").string()));
}

}  // namespace bcast
