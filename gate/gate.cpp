#include "gate/gate.hpp"

#include <algorithm>
#include <bit>
#include <unordered_map>

#include "generators/suite.hpp"

namespace bcast {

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

std::vector<StatusSet> allowed_outcomes(const ResultTable& results, const Expected& expected,
                                        const SuiteHasCase& suite_has, std::vector<const Expectation*>* used) {
    constexpr StatusSet undecided = 0;
    std::vector<StatusSet> allowed(results.size(), undecided);
    const auto apply = [&](const std::string& suite, const Section& section) {
        const auto concerns = [&](const ResultTable::Kind& kind) {
            return kind.suite == suite || kind.suite == loose_cases || suite == loose_cases;
        };
        if (section.expectations.empty() || std::none_of(results.kinds().begin(), results.kinds().end(), concerns))
            return;
        const std::vector<uint32_t> firsts = first_matches(results.cases(), section.expectations);
        std::vector<bool> decided(section.expectations.size());
        for (Row row = 0; row < results.size(); ++row) {
            if (allowed[row] != undecided || firsts[row] == decided.size() || !concerns(results.kind(row))) continue;
            const bool by_id = results.kind(row).suite != suite && suite != loose_cases;
            if (by_id && !suite_has(suite, results.cases().op(row), results.cases().id(row))) continue;
            allowed[row] = section.expectations[firsts[row]].statuses;
            decided[firsts[row]] = true;
        }
        for (size_t i = 0; used != nullptr && i < decided.size(); ++i) {
            if (decided[i]) used->push_back(&section.expectations[i]);
        }
    };
    if (const auto loose = expected.sections.find(loose_cases); loose != expected.sections.end())
        apply(loose->first, loose->second);
    for (const auto& [suite, section] : expected.sections) {
        if (suite != loose_cases) apply(suite, section);
    }
    std::replace(allowed.begin(), allowed.end(), undecided, only(Status::pass));
    return allowed;
}

std::optional<Deviation> deviation_of(Status status, StatusSet allowed) {
    if (allows(allowed, status) || is_left_out(status) || status == Status::claimed) return std::nullopt;
    if (status == Status::unproved && allows(allowed, Status::fallback)) return std::nullopt;
    if (status == Status::pass) return Deviation::unexpected_pass;
    return allowed == only(Status::pass) ? Deviation::new_failure : Deviation::other_failure;
}

Verdict gate(const ResultTable& results, const Expected& expected, const SuiteHasCase& suite_has) {
    Verdict verdict;
    std::vector<const Expectation*> used;
    verdict.allowed = allowed_outcomes(results, expected, suite_has, &used);
    for (Row row = 0; row < results.size(); ++row) {
        if (const auto deviation = deviation_of(results.status(row), verdict.allowed[row])) {
            verdict.deviations[static_cast<size_t>(*deviation)].push_back(row);
        }
        if (!std::has_single_bit(verdict.allowed[row])) ++verdict.unsteady;
    }
    std::sort(used.begin(), used.end());
    for (const auto& section : expected.sections) {
        const auto ran = [&](const ResultTable::Kind& kind) { return kind.suite == section.first; };
        if (section.first == loose_cases || std::none_of(results.kinds().begin(), results.kinds().end(), ran)) continue;
        for (const Expectation& expectation : section.second.expectations) {
            if (!std::binary_search(used.begin(), used.end(), &expectation)) verdict.unused.push_back(&expectation);
        }
    }
    return verdict;
}

}  // namespace bcast
