// Whether the defects that are found are the mistakes that were planted, when an engine has several at once.

#include <fmt/format.h>

#include <set>

#include "defects/inquiry.hpp"
#include "semantics/case_id.hpp"
#include "support/hash.hpp"
#include "support/text.hpp"
#include "tests/unit/helpers.hpp"
#include "tests/unit/planted.hpp"

namespace bcast::test {
namespace {

/// Cases of each pattern that standard has, with the large tables of plain pairs thinned the most.
const std::vector<Case>& sample() {
    static const std::vector<Case> cases = [] {
        std::vector<Case> chosen;
        for (const SelectedCase& each : standard_cases()) {
            const bool is_plain = each.item.keys.empty() && each.item.type() == each.item.op->main_type() &&
                                  each.item.count(Source::input) == 2 && each.item.operands.size() == 2;
            if (hash_text(each.id) % (is_plain ? 100 : 10) == 0) chosen.push_back(each.item);
        }
        return chosen;
    }();
    return cases;
}

bool shows_a_mistake(Status status) {
    return is_failure(status) && !is_missing_feature(status);
}

/// A status, with its message if it has one.
std::string symptom_of(const Outcome& outcome) {
    return std::string(info(outcome.status).name) + (outcome.status == Status::runtime_error ? outcome.cause : "");
}

/// The rows of the sample that one mistake fails by itself.
const std::map<Row, Outcome>& failures_of(const MistakeInfo& mistake) {
    static std::map<Mistake, std::map<Row, Outcome>> known;
    const auto [entry, added] = known.try_emplace(mistake.mistake);
    const auto results = added ? results_on(target_with({mistake}), sample()) : std::vector<Result>();
    for (Row row = 0; row < results.size(); ++row) {
        if (shows_a_mistake(results[row].outcome.status)) entry->second[row] = results[row].outcome;
    }
    return entry->second;
}

/// Two mistakes are related if they fail many of the same cases, or if they are in the same check of shapes: both
/// accept what it should refuse, or both refuse with its message.
bool are_unrelated(const MistakeInfo& one, const MistakeInfo& other) {
    const auto &ones = failures_of(one), &others = failures_of(other);
    std::set<std::string> checks;
    size_t both = 0;
    for (const auto& [row, outcome] : ones) {
        both += others.count(row);
        if (!may_be_chance(outcome.status)) checks.insert(symptom_of(outcome));
    }
    return 4 * both <= std::min(ones.size(), others.size()) &&
           std::ranges::none_of(others, [&](const auto& each) { return checks.contains(symptom_of(each.second)); });
}

std::vector<MistakeInfo> draw(uint64_t seed) {
    std::vector<MistakeInfo> all = all_mistakes();
    std::ranges::sort(all, [&](const MistakeInfo& left, const MistakeInfo& right) {
        return mix(seed, hash_text(left.name)) < mix(seed, hash_text(right.name));
    });
    std::vector<MistakeInfo> drawn;
    for (const MistakeInfo& next : all) {
        if (drawn.size() < 2 + seed % 7 && !failures_of(next).empty() &&
            std::ranges::all_of(drawn, [&](const MistakeInfo& each) { return are_unrelated(each, next); }))
            drawn.push_back(next);
    }
    return drawn;
}

/// A mistake belongs to the defect that has the most of its cases, for each symptom that it causes. Empty if each
/// defect has exactly one.
std::string flaws_in_recovery(const std::vector<MistakeInfo>& planted) {
    std::map<Row, std::vector<std::string_view>> culprits;
    for (const MistakeInfo& each : planted) {
        for (const auto& [row, outcome] : failures_of(each)) culprits[row].push_back(each.name);
    }
    const Target target = target_with(planted);
    const std::vector<Result> results = results_on(target, sample());
    ResultTable table;
    for (const Result& result : results) table.add(result);
    // What the sound engine lacks is known, and costs no experiments.
    Knowledge known{{{"lacks", "", Status::unsupported}}, {}, std::vector(table.size(), no_defect)};
    for (Row row = 0; row < table.size(); ++row)
        known.accounted.push_back(is_missing_feature(table.status(row)) ? 0 : no_defect);
    const Explanation found = explain_failures(table, known, {&target}, [&](const Rows& rows) {
        std::map<Row, Result> read;
        for (const Row row : rows) read[row] = results[row];
        return read;
    });
    std::map<std::pair<std::string_view, std::string>, std::map<DefectNumber, size_t>> defects_of;
    for (const auto& [row, names] : culprits) {
        if (names.size() == 1 && shows_a_mistake(table.status(row)))
            ++defects_of[{names[0], symptom_of(results[row].outcome)}][found.defect_of[row]];
    }
    std::map<DefectNumber, std::set<std::string_view>> mistakes_of;
    for (const auto& [mistake, counts] : defects_of) {
        const auto fewer = [](const auto& left, const auto& right) { return left.second < right.second; };
        mistakes_of[std::ranges::max_element(counts, fewer)->first].insert(mistake.first);
    }
    std::string flaws;
    for (DefectNumber number = 0; number < static_cast<DefectNumber>(found.list.defects.size()); ++number) {
        const Defect& defect = found.list.defects[number];
        if (mistakes_of[number].size() == 1 || !shows_a_mistake(defect.status)) continue;
        flaws += fmt::format("  Of [{}]: {} cases like {} ({} {}), when {}\n", fmt::join(mistakes_of[number], ", "),
                             defect.cases, defect.witness, info(defect.status).name, defect.shown.cause,
                             to_text(defect.when));
    }
    return flaws;
}

uint64_t setting(const char* name, uint64_t otherwise) {
    const char* value = std::getenv(name);
    return value != nullptr ? std::stoul(value) : otherwise;
}

TEST(Recovery, FindsExactlyThePlantedMistakesInNineDrawsOfTen) {
    const uint64_t first = setting("BCAST_FIRST_DRAW", 0);
    const uint64_t draws = setting("BCAST_DRAWS", 10);
    uint64_t exact = 0;
    for (uint64_t seed = first; seed < first + draws; ++seed) {
        const std::vector<MistakeInfo> planted = draw(seed);
        ASSERT_GE(planted.size(), 2);
        const std::string flaws = flaws_in_recovery(planted);
        exact += flaws.empty() ? 1 : 0;
        fmt::print("Draw {}: {}\n{}", seed, fmt::join(names_in(planted), " "), flaws);
    }
    fmt::print("{} of {} draws are exact.\n", exact, draws);
    EXPECT_GE(10 * exact, 9 * draws);
}

}  // namespace
}  // namespace bcast::test
