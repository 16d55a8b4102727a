#include "gate/sections.hpp"

#include <algorithm>
#include <unordered_map>

#include "generators/suite.hpp"

namespace bcast {
namespace {

/// For each case, the position of the first line that matches it, or else the number of lines.
std::vector<uint32_t> first_matches(const CaseTable& cases, const std::vector<Expectation>& expectations) {
    std::vector<uint32_t> firsts(cases.size(), static_cast<uint32_t>(expectations.size()));
    std::unordered_map<std::string_view, uint32_t> by_id;
    for (uint32_t i = 0; i < expectations.size(); ++i) {
        if (const std::string* id = expectations[i].rule.single_case()) {
            by_id.try_emplace(*id, i);
            continue;
        }
        for (const Row row : cases.select(expectations[i].rule)) firsts[row] = std::min(firsts[row], i);
    }
    for (Row row = 0; !by_id.empty() && row < cases.size(); ++row) {
        if (const auto listed = by_id.find(cases.id(row)); listed != by_id.end())
            firsts[row] = std::min(firsts[row], listed->second);
    }
    return firsts;
}

}  // namespace

SparseColumn<const Expectation*> deciding_lines(const ResultTable& results, const Expected& expected,
                                                const SuiteHasCase& suite_has) {
    SparseColumn<const Expectation*> lines;
    const auto apply = [&](const std::string& suite, const Section& section) {
        const auto concerns = [&](const ResultTable::Kind& kind) {
            const bool has_no_section = expected.record.empty() && !expected.sections.contains(kind.suite);
            return suite == loose_cases || kind.suite == suite || kind.suite == loose_cases || has_no_section;
        };
        if (section.expectations.empty() || std::ranges::none_of(results.kinds(), concerns)) return;
        const std::vector<uint32_t> firsts = first_matches(results.cases(), section.expectations);
        for (Row row = 0; row < results.size(); ++row) {
            if (lines[row] != nullptr || firsts[row] == section.expectations.size() || !concerns(results.kind(row)))
                continue;
            const bool by_id = results.kind(row).suite != suite && suite != loose_cases;
            if (!by_id || suite_has(suite, results.cases().op(row), results.cases().id(row)))
                lines.set(row, &section.expectations[firsts[row]]);
        }
    };
    if (const auto loose = expected.sections.find(loose_cases); loose != expected.sections.end())
        apply(loose->first, loose->second);
    for (const auto& [suite, section] : expected.sections) {
        if (suite != loose_cases) apply(suite, section);
    }
    return lines;
}

}  // namespace bcast
