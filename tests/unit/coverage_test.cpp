// What the covering designs cover, in the words of rules and not in those of their generator. A combination counts as
// feasible if the free draws of `hunt` give it.

#include <fmt/format.h>

#include <set>

#include "generators/hunter.hpp"
#include "semantics/case_id.hpp"
#include "tests/unit/helpers.hpp"

namespace bcast::test {
namespace {

using Combinations = std::map<std::string, std::string>;  // With a case that has it.

std::string family_of(const Op& op) {
    if (!op.is_elementwise() || op.has_parameter) return std::string(op.name);
    return op.is_arithmetic() ? "arithmetic" : fmt::format("form {}", static_cast<int>(op.form));
}

void add_combinations(Combinations& all, const Case& item, const std::vector<std::string>& keys, bool of_sources) {
    if (item.operands.size() != item.op->usual_operands() || !item.output_shape()) return;
    const Facts facts(item);
    std::vector<std::string> values{fmt::format("op {}", item.op->name)};
    if (of_sources) {
        values.push_back(fmt::format("type {}", info(item.type()).name));
        if (item.main_operand().earlier.empty()) values.push_back("first " + to_text(item.main_operand().origin()));
        if (item.operands.back().earlier.empty()) values.push_back("last " + to_text(item.operands.back().origin()));
    }
    for (const std::string& key : keys) values.push_back(fmt::format("{}={}", key, item.key(key)));
    const std::string stretch = fmt::format("stretch {}", kind_of(item.operands.back(), facts));
    for (size_t second = 0; second < values.size(); ++second) {
        all.try_emplace(fmt::format("{}, {}, {}", family_of(*item.op), stretch, values[second]), to_id(item));
        for (size_t first = 0; first < second; ++first)
            all.try_emplace(values[first] + ", " + values[second], to_id(item));
    }
}

void expect_covered(const Combinations& feasible, const Combinations& covered, size_t least) {
    std::vector<std::string> missed;
    for (const auto& [combination, id] : feasible) {
        if (!covered.contains(combination)) missed.push_back(combination + ", as in " + id);
    }
    fmt::print("{} of {} combinations are covered.\n", feasible.size() - missed.size(), feasible.size());
    EXPECT_GE(feasible.size(), least);
    EXPECT_TRUE(missed.empty()) << fmt::format("{}", fmt::join(missed, "\n"));
}

template <class Visitor>
void for_drawn_cases(int draws, Visitor visit) {
    Dice dice(23556);
    while (draws-- > 0) {
        if (const auto item = any_case(dice)) visit(*item);
    }
}

TEST(Coverage, StandardHasEveryFeasiblePairAndEveryTripleWithFamilyAndStretchKind) {
    const std::vector<std::string> keys{"after", "constants", "declared", "opt", "quant", "special"};
    Combinations feasible;
    Combinations covered;
    for_drawn_cases(100'000, [&](const Case& item) { add_combinations(feasible, item, keys, true); });
    for (const SelectedCase& each : standard_cases()) add_combinations(covered, each.item, keys, true);
    expect_covered(feasible, covered, 5000);
}

TEST(Coverage, LargeHasEveryThreadCountWithEveryFamilyAndStretchKind) {
    Combinations feasible;
    Combinations covered;
    for (const SelectedCase& each : cases_of("large")) add_combinations(covered, each.item, {"threads"}, false);
    for_drawn_cases(100'000, [&](const Case& item) {
        if (item.op->is_elementwise() && covered.contains(fmt::format("op {}, threads=4", item.op->name)))
            add_combinations(feasible, item, {"threads"}, false);
    });
    expect_covered(feasible, covered, 100);
}

TEST(Hunter, DrawsTheSameDistinctCasesForOneSeed) {
    const auto ids_for = [](uint64_t seed) {
        Hunter hunter(seed, [](const Case&, const std::string& id) { return id.starts_with("add/"); });
        std::vector<std::string> ids;
        for (const Case& item : hunter.draw(3000)) ids.push_back(to_id(item));
        return ids;
    };
    const std::vector<std::string> ids = ids_for(1);
    EXPECT_EQ(ids, ids_for(1));
    EXPECT_NE(ids, ids_for(2));
    EXPECT_EQ(std::set(ids.begin(), ids.end()).size(), ids.size());
    for (const std::string& id : ids) {
        EXPECT_EQ(to_id(parse_case(id)), id);
        EXPECT_FALSE(id.starts_with("add/"));
    }
}

TEST(Hunter, FollowsWhatShowedSomethingNew) {
    const auto like_the_lead = [](bool is_told) {
        Hunter hunter(1, [](const Case&, const std::string&) { return false; });
        if (is_told) hunter.learn({"fmod/f64/2x2/2x2", {Status::pass, "", "a new kernel"}, "", ""});
        const std::vector<Case> cases = hunter.draw(1000);
        return std::ranges::count_if(cases, [](const Case& item) { return item.op->name == "fmod"; });
    };
    EXPECT_GT(like_the_lead(true), 5 * like_the_lead(false));
}

}  // namespace
}  // namespace bcast::test
