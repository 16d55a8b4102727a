#include "gate/gate.hpp"

#include <algorithm>
#include <bit>
#include <set>

#include "generators/suite.hpp"

namespace bcast {
namespace {

std::vector<const Expectation*> unused_lines(const ResultTable& results, const Expected& expected,
                                             const SparseColumn<const Expectation*>& lines) {
    std::vector<const Expectation*> unused;
    for (const auto& [suite, section] : expected.sections) {
        const auto ran = [&name = suite](const ResultTable::Kind& kind) { return kind.suite == name; };
        if (suite == loose_cases || std::ranges::none_of(results.kinds(), ran)) continue;
        std::set<const Expectation*> used;
        for (Row row = 0; row < results.size(); ++row) used.insert(lines[row]);
        for (const Expectation& line : section.expectations) {
            if (!used.contains(&line)) unused.push_back(&line);
        }
    }
    return unused;
}

}  // namespace

std::optional<Deviation> deviation_of(Fate fate, StatusSet allowed, std::string_view cause) {
    if (is_left_out(fate.status) || fate.status == Status::claimed) return std::nullopt;
    // Format 1 has one word for both.
    if (fate.status == Status::unproved && allows(allowed, Status::fallback)) return std::nullopt;
    const Status expected = allows(allowed, fate.status) ? fate.status : static_cast<Status>(std::countr_zero(allowed));
    const Shift shift = shift_between({expected, std::has_single_bit(allowed) ? cause : ""}, fate);
    if (shift == Shift::none) return std::nullopt;
    return shift == Shift::fixed    ? Deviation::unexpected_pass
           : shift == Shift::broken ? Deviation::new_failure
                                    : Deviation::other_failure;
}

DefectNumber known_by_condition(const std::vector<Defect>& defects, const ResultTable& results, Row row) {
    const ResultTable::Kind& kind = results.kind(row);
    std::optional<Case> item;
    DefectNumber found = no_defect;
    for (DefectNumber i = 0; i < static_cast<DefectNumber>(defects.size()); ++i) {
        if (!defects[i].tested || !defects[i].admits(kind.status, kind.cause)) continue;
        if (!item) item = results.cases().case_at(row);
        if (!defects[i].when.matches(*item, results.cases().id(row))) continue;
        if (defects[i].witness.starts_with(std::string(item->op->name) + "/")) return i;
        found = std::min(found, i);
    }
    return found;
}

Verdict gate(const ResultTable& results, const Baseline& baseline, const SuiteHasCase& suite_has) {
    Verdict verdict;
    verdict.allowed.assign(results.size(), only(Status::pass));
    verdict.lines = deciding_lines(results, baseline.expected, suite_has);
    verdict.unused = unused_lines(results, baseline.expected, verdict.lines);
    Knowledge& known = verdict.known;
    known = {baseline.defects(), std::vector(results.size(), no_defect), std::vector(results.size(), no_defect)};
    std::map<std::string_view, DefectNumber> numbers;
    for (const Defect& defect : known.defects) numbers.emplace(defect.id, numbers.size());
    for (Row row = 0; row < results.size(); ++row) {
        const ResultTable::Kind& kind = results.kind(row);
        if (const Recorded* recorded =
                baseline.expected.record.empty() ? nullptr : baseline.record.find(results.cases().id(row))) {
            // Whoever deletes an entry says that its cases must pass.
            static const Recorded passed;
            const auto number = numbers.find(recorded->defect);
            verdict.recorded.set(row, number != numbers.end() ? recorded : &passed);
            verdict.allowed[row] = verdict.recorded[row]->statuses;
            verdict.lines.set(row, nullptr);
            if (number != numbers.end()) known.recorded[row] = number->second;
        } else if (verdict.lines[row] != nullptr) {
            verdict.allowed[row] = verdict.lines[row]->statuses;
        } else if (is_failure(kind.status) &&
                   (kind.suite == loose_cases || !baseline.expected.sections.contains(kind.suite))) {
            known.accounted[row] = known_by_condition(known.defects, results, row);
            if (known.accounted[row] != no_defect) verdict.allowed[row] = only(kind.status), ++verdict.by_condition;
        }
        if (const auto deviation =
                deviation_of({kind.status, kind.cause}, verdict.allowed[row], verdict.expected_cause(row))) {
            verdict.deviations[static_cast<size_t>(*deviation)].push_back(row);
        } else if (known.recorded[row] != no_defect && known.defects[known.recorded[row]].status == kind.status) {
            known.accounted[row] = known.recorded[row];
        }
        if (!std::has_single_bit(verdict.allowed[row])) ++verdict.unsteady, known.recorded[row] = known.accounted[row];
    }
    return verdict;
}

}  // namespace bcast
