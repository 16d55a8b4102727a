#include "reports/survey_report.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "reports/markdown.hpp"
#include "support/text.hpp"

namespace bcast {

std::string survey_report(const std::vector<SurveyRow>& rows, const std::vector<std::string>& confirmations,
                          const std::string& folder_name) {
    std::string text = "# Survey\n\n" + table_head({"Target", "Suite", "Results", "Gate", "Seconds", "µs a case",
                                                    "Bare loop", "Times as fast"});
    for (const SurveyRow& row : rows) {
        std::vector<std::string> cells{code(row.target), code(row.suite), row.results, row.gate, "", "", "", ""};
        const double each = row.seconds / static_cast<double>(std::max<uint64_t>(row.cases, 1));
        if (row.seconds > 0) cells[4] = fmt::format("{:.1f}", row.seconds);
        if (row.cases > 0) cells[5] = fmt::format("{:.0f}", each * 1e6);
        if (row.bare_seconds_a_case) {
            cells[6] = fmt::format("{:.0f}", *row.bare_seconds_a_case * 1e6);
            cells[7] = fmt::format("{:.1f}", *row.bare_seconds_a_case / each);
        }
        text += table_row(cells);
    }
    std::string open;
    size_t confirmed = 0;
    for (const std::string& line : confirmations) {
        confirmed += line.starts_with("confirmed") ? 1 : 0;
        if (!line.starts_with("confirmed")) open += "- " + code(line) + "\n";
    }
    if (!confirmations.empty()) {
        text +=
            fmt::format("\n## Confirming\n\nStandalone programs showed {} of {}. confirmations.txt has each.\n{}{}",
                        grouped(confirmed), counted(confirmations.size(), "failure"), open.empty() ? "" : "\n", open);
    }
    return text + fmt::format(
                      "\n## Next\n\nUnpack the archive where the expected files are kept. Then read the reports, and "
                      "record what you "
                      "understand:\n\n    bcast report {} --out report\n    bcast bless {}\n",
                      shell_word(folder_name + "/results/suites"), shell_word(folder_name + "/results"));
}

}  // namespace bcast
