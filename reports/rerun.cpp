#include "reports/rerun.hpp"

#include <fmt/core.h>

#include "support/error.hpp"
#include "support/text.hpp"

namespace bcast {

std::string rerun_options(const RunRecord& record, std::string_view expected_option) {
    return (record.adapter_options + (record.rerun_options.empty() ? "" : " " + record.rerun_options))
        .append(expected_option);
}

std::string rerun_command(const RunRecord& record, std::string_view expected_option, std::span<const Result> results) {
    if (record.state == RunState::imported || results.empty()) return {};
    const Result& first = results.front();
    std::vector<std::string> ids;
    for (const Result& result : results) {
        if (result.suite == first.suite && result.outcome.company.empty()) ids.push_back(result.id);
    }
    const SuiteReference* suite = find_named(record.suites, first.suite);
    std::string cases = "--case " + join(ids, " --case ");
    if (!first.outcome.company.empty()) {
        cases = "--company " + shell_word(first.outcome.company);
    } else if (suite != nullptr && Path(suite->source).is_absolute()) {
        // A case that is run by id is not held to the section of a user's suite.
        cases = fmt::format("{} --filter {} --out results-cases", shell_word(suite->source),
                            shell_word("case is " + join(ids, " or case is ")));
    }
    return fmt::format("bcast run --target {} {}{}", record.target.text(), cases,
                       rerun_options(record, expected_option));
}

}  // namespace bcast
