#include "reports/defect_maps.hpp"

#include <algorithm>
#include <set>

#include "semantics/case_id.hpp"

namespace bcast {
namespace {

/// More would not fit on a screen.
constexpr size_t highest_mapped_rank = 5;

/// Past so many of its cases, a map shows a defect no better.
constexpr size_t enough_cases = 12;

/// Cases of different kinds would share a cell, and hide each other.
enum class Kind : uint8_t { usual, invalid, empty, high_rank };

Kind kind_of(const Case& item) {
    const auto shape = item.output_shape();
    return !shape                                ? Kind::invalid
           : element_count(*shape) == 0          ? Kind::empty
           : shape->size() > highest_mapped_rank ? Kind::high_rank
                                                 : Kind::usual;
}

}  // namespace

DefectMaps maps_for(const TargetResults& target) {
    const CaseTable& cases = target.results.cases();
    const std::vector<Defect>& defects = target.explanation.list.defects;
    std::set<uint32_t> failing_setups;
    for (Row row = 0; row < cases.size(); ++row) {
        if (target.explanation.defect_of[row] != no_defect) failing_setups.insert(cases.halves(row)[0]);
    }
    std::map<std::pair<std::string, Kind>, Rows> groups;
    for (Row row = 0; row < cases.size(); ++row) {
        if (!failing_setups.contains(cases.halves(row)[0]) || is_left_out(target.results.status(row))) continue;
        Case item = parse_recorded_case(cases.id(row));
        const Kind kind = kind_of(item);
        groups[{pattern_of(std::move(item)), kind}].push_back(row);
    }
    using Merit = std::tuple<size_t, bool, size_t, size_t>;
    std::vector<std::pair<Merit, const decltype(groups)::value_type*>> best(defects.size());
    for (const auto& group : groups) {
        std::map<DefectNumber, size_t> counts;
        for (const Row row : group.second) ++counts[target.explanation.defect_of[row]];
        const size_t passing = counts[no_defect];
        counts.erase(no_defect);
        for (const auto& [number, count] : counts) {
            const std::string& witness = defects[number].witness;
            const bool has_witness = !witness.empty() && pattern_of(parse_recorded_case(witness)) == group.first.first;
            const Merit merit{std::min({count, passing, enough_cases}), has_witness, std::min(count, enough_cases),
                              group.second.size()};
            if (merit > best[number].first) best[number] = {merit, &group};
        }
    }
    DefectMaps result;
    std::map<const void*, size_t> positions;
    for (const auto& [merit, group] : best) {
        const auto [position, is_new] = positions.emplace(group, result.maps.size());
        if (is_new) result.maps.push_back(group == nullptr ? ShapeMap() : ShapeMap{group->first.first, group->second});
        result.map_of.push_back(position->second);
    }
    return result;
}

}  // namespace bcast
