#include "workflows/import.hpp"

#include <fmt/core.h>

#include "reports/verdict_text.hpp"
#include "semantics/case_id.hpp"
#include "store/backend_ops_import.hpp"
#include "store/listing_import.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace bcast {
namespace {

constexpr std::string_view imported_version = "imported";

struct Import {
    RunRecord record;
    std::vector<Result> results;
};

std::vector<Import> from_listing(std::string_view text, const Path& file, const Installation& installation) {
    constexpr size_t mat_rank = 2;  // Such reports were made through the layer API of OpenCV 4.
    const Selection grid{{load_suite("grid", installation.suites())}};
    std::vector<Import> imports;
    for (const ListedTarget& listed : parse_listing(text, file.string())) {
        Import& import =
            imports.emplace_back(Import{{{"opencv", {}, std::string(imported_version), "", listed.device}}, {}});
        import.record.description = listed.description;
        import.record.min_rank = mat_rank;
        import.record.suites = {{"grid", "grid"}};
        for (CaseStream stream(grid); const auto selected = stream.next();) {
            const auto failure = listed.failures.find(selected->id);
            import.results.push_back({selected->id,
                                      {failure == listed.failures.end() ? Status::pass : failure->second},
                                      as_run_text(selected->item, mat_rank),
                                      "grid"});
        }
    }
    return imports;
}

std::vector<Import> from_backend_ops(const Path& file, std::string& message) {
    BackendOpsFile content = read_backend_ops(file);
    message = fmt::format("Read {}; those of one case count once. Skipped {} of other ops.\n",
                          counted(content.rows, "row"), counted(content.other_rows, "row"));
    if (content.uncompared > 0)
        message += fmt::format("Skipped {} that only the CPU backend declined.\n", counted(content.uncompared, "case"));
    if (content.failures_without_row > 0)
        message += fmt::format("{} failed to allocate tensors. The file does not say which.\n",
                               counted(content.failures_without_row, "test"));
    std::vector<Import> imports;
    for (auto& [device, results] : content.devices) {
        Import& import =
            imports.emplace_back(Import{{{"ggml", {}, std::string(imported_version), "", device}}, std::move(results)});
        import.record.suites = {{std::string(backend_ops_suite), ""}};
    }
    return imports;
}

}  // namespace

std::string import_file(const Path& file, const Path& out, const std::string& command,
                        const Installation& installation) {
    const std::string text = read_text(file);
    std::string message;
    std::vector<Import> imports =
        looks_like_listing(text) ? from_listing(text, file, installation) : from_backend_ops(file, message);
    if (imports.empty()) throw InputError(fmt::format("{} has no results of an elementwise op", file.string()));
    for (Import& import : imports) {
        import.record.command = command;
        import.record.description.emplace(import.record.description.begin(), "imported from", file.filename().string());
        RunWriter writer(out / import.record.target.text(), import.record);
        for (const Result& result : import.results) writer.add(result);
        const StoredRun run = writer.finish(RunState::imported);
        Assessment assessment = assess(run, writer.table, {}, installation);
        seek_defects(assessment, {});
        write_reports(assessment);
        message += fmt::format("{}: {}\nReport: {}\n", run.record.target.text(), counts_text(writer.table.counts()),
                               (run.folder / "report.md").string());
    }
    return message;
}

}  // namespace bcast
