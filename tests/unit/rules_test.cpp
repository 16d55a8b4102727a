#include "defects/findings.hpp"
#include "gate/gate.hpp"
#include "gate/revision.hpp"
#include "rules/rule_parser.hpp"
#include "semantics/case_id.hpp"
#include "support/hash.hpp"
#include "support/text.hpp"
#include "tests/unit/helpers.hpp"

namespace bcast::test {
namespace {

bool holds(const std::string& rule, const std::string& id) {
    return parse_rule(rule).matches(parse_case(id), id);
}

TEST(Rules, MeanWhatTheySay) {
    EXPECT_TRUE(holds("a is stretched on the second innermost axis and b is stretched on the outermost axis",
                      "sub/f32/3x1x4/5x1"));
    EXPECT_TRUE(holds("op is and and type is bool", "and/bool/2/2"));
    EXPECT_TRUE(holds("op is add or op is or", "or/bool/2/2"));
    EXPECT_TRUE(holds("OP=sub and output rank>2 and operand count != 3", "sub/f32/3x1x4/5x1"));
    EXPECT_TRUE(holds("merged rank is 2 and adjacent axes could merge", "add/f32/2x3x4/1x1x4"));
    EXPECT_TRUE(holds("kind of b is per-channel and source of b is const", "add/f32/2x3x4/const:3x1"));
    EXPECT_TRUE(holds("case is one of (add/f32/2/2/opt=off, add/f32/1/1)", "add/f32/2/2/opt=off"));
    EXPECT_FALSE(holds("rank of c is at most 9", "add/f32/2/2"));
    EXPECT_FALSE(holds("via is layer", "add/f32/2/2"));
}

TEST(Rules, MayHaveNoBreakSpaces) {
    EXPECT_EQ(to_text(parse_rule("\u00a0op\u00a0is\u00a0mul")), "op is mul");
}

TEST(Rules, ShowWhereTheyAreWrong) {
    const std::vector<std::pair<std::string, std::string>> bad{
        {"op is sbu", "column 7: unknown op 'sbu'; did you mean 'sub'"},
        {"ranks difer", "column 7: unknown word 'difer'; did you mean 'differ'"},
        {"a is stretched on the inermost axis", "did you mean 'innermost'"},
        {"output rank is many", "column 16"},
        {"ranks differ and", "ends too soon"},
        {"op is at least add", "not a number"},
        {"ranks differ adn op is add", "did you mean 'and'"},
        {std::string(20000, 'a'), "limit"}};
    for (const auto& entry : bad) EXPECT_MENTIONS(complaint([&] { parse_rule(entry.first); }), entry.second);
}

const CaseTable& mixed_table() {
    static const CaseTable table = [] {
        CaseTable made;
        for (const SelectedCase& each : standard_cases()) {
            if (hash_text(each.id) % 12 == 0) made.add(each.id);
        }
        return made;
    }();
    return table;
}

/// One to three conditions that some case meets.
Rule any_rule() {
    const CaseTable& table = mixed_table();
    const auto row = static_cast<Row>(any_below(table.size()));
    Conjunction conditions;
    for (const size_t length = 1 + any_below(3); conditions.size() < length;) {
        const Column& column = any_of(table.columns());
        const Value& value = column.values[table.code(column, row)];
        if (std::holds_alternative<std::monostate>(value) || column.values.size() < 2) continue;
        const std::array relations{Relation::one_of, Relation::at_least, Relation::at_most};
        conditions.push_back({column.property,
                              column.property->kind == PropertyKind::number ? any_of(relations) : Relation::one_of,
                              {value}});
    }
    return {{conditions}};
}

TEST(Rules, RoundTripAndSelectWhatTheyMatch) {
    for_all(200, [] {
        const Rule rule = any_rule();
        const Rule reread = parse_rule(to_text(rule));
        RC_ASSERT(to_text(reread) == to_text(rule));
        const Rows rows = mixed_table().select(reread);
        for (int check = 0; check < 30; ++check) {
            const auto row = static_cast<Row>(any_below(mixed_table().size()));
            RC_ASSERT(rule.matches(mixed_table().case_at(row), "") ==
                      std::binary_search(rows.begin(), rows.end(), row));
        }
    });
}

bool is_exact(const CaseTable& table, const Groups& groups, const std::vector<Covering>& cover) {
    Groups found(groups.size());
    size_t counted = 0;
    for (const Covering& covering : cover) {
        for (const Row row : table.select(parse_rule(to_text(covering.rule)))) found[row] = covering.group;
        counted += covering.rows.size();
    }
    return found == groups && counted == groups.size() - std::count(groups.begin(), groups.end(), 0);
}

TEST(Mining, RecoversPlantedRules) {
    for_all(100, [] {
        const CaseTable& table = mixed_table();
        Groups groups(table.size());
        const size_t planted = 1 + any_below(4);
        for (size_t i = 0; i < planted; ++i) {
            const Rule rule = any_rule();
            RC_LOG() << to_text(rule) << '\n';
            for (const Row row : table.select(rule)) groups[row] = 1;
        }
        const std::vector<Covering> cover = exact_cover(table, groups);
        RC_ASSERT(is_exact(table, groups, cover));
        RC_ASSERT(cover.size() <= 2 * planted);
    });
}

CaseTable grid_table() {
    CaseTable table;
    for (const SelectedCase& each : cases_of("grid")) table.add(each.id);
    return table;
}

TEST(Mining, CoversNoiseExactly) {
    const CaseTable table = grid_table();
    Groups groups(table.size());
    for (Row row = 0; row < table.size(); ++row) groups[row] = mix(1, row) % 40 == 0 ? 1 + mix(2, row) % 2 : 0;
    EXPECT_TRUE(is_exact(table, groups, exact_cover(table, groups)));
}

TEST(ExpectedFiles, RoundTripHoweverTheyAreSaved) {
    for_all(100, [] {
        Expected expected{{"# About this file"}, {}, {"# The end"}};
        for (size_t count = any_below(5); count-- > 0;) {
            StatusSet statuses = only(any_of(status_table).status);
            statuses |= only(any_of(status_table).status);
            expected.sections[any_below(2) == 0 ? "grid" : "mine"].expectations.push_back(
                {statuses, any_rule(), "see #12: a bug", {"# Above"}});
        }
        if (any_below(2) == 0) expected.sections["mine"].edition = "0123abcd";
        const std::string text = to_text(expected);
        RC_ASSERT(to_text(parse_expected(text, "")) == text);
        RC_ASSERT(to_text(parse_expected("\xEF\xBB\xBF" + replace_all(text, "\n", " \t\r\n\r\n"), "")) == text);
    });
}

TEST(ExpectedFiles, NameTheLineOfAMistake) {
    EXPECT_MENTIONS(complaint([] { parse_expected("[grid]\n\nwrong-vlaue: ranks differ", "cpu.txt"); }),
                    "cpu.txt:3: unknown status 'wrong-vlaue'; did you mean 'wrong-value'");
    EXPECT_MENTIONS(complaint([] { parse_expected("crash: ranks differ", "cpu.txt"); }),
                    "cpu.txt:1: a rule belongs under");
    EXPECT_MENTIONS(complaint([] { parse_expected("format 2", "cpu.txt"); }), "newer bcast");
}

TEST(Gate, IsStrictInBothDirections) {
    const StatusSet pass = only(Status::pass);
    EXPECT_EQ(deviation_of(Status::pass, pass), std::nullopt);
    EXPECT_EQ(deviation_of(Status::unsupported, pass), Deviation::new_failure);
    EXPECT_EQ(deviation_of(Status::unstable, pass), Deviation::new_failure);
    EXPECT_EQ(deviation_of(Status::crash, only(Status::wrong_value)), Deviation::other_failure);
    EXPECT_EQ(deviation_of(Status::pass, only(Status::wrong_value)), Deviation::unexpected_pass);
    EXPECT_EQ(deviation_of(Status::crash, pass | only(Status::crash)), std::nullopt);
}

std::vector<StatusSet> outcomes_under(const CaseTable& table, const std::vector<Expectation>& expectations) {
    std::vector<StatusSet> outcomes;
    for (const uint32_t first : first_matches(table, expectations))
        outcomes.push_back(first < expectations.size() ? expectations[first].statuses : only(Status::pass));
    return outcomes;
}

TEST(Revision, RecordsWhatRanAndLeavesTheRest) {
    for_all(40, [] {
        const CaseTable& table = mixed_table();
        const std::array statuses{Status::wrong_value, Status::crash, Status::pass};
        const std::vector<Expectation> old{{only(any_of(statuses)), any_rule()}, {only(Status::crash), any_rule()}};
        std::vector<StatusSet> wanted = outcomes_under(table, old);
        std::vector<StatusSet> observed(table.size(), not_observed);
        const Status status = any_of(statuses);
        Rows changed = table.select(any_rule());
        if (any_below(2) == 0) changed.resize(std::min<size_t>(changed.size(), 3));
        for (const Row row : changed) wanted[row] = observed[row] = only(status);
        RC_ASSERT(outcomes_under(table, revise(table, old, observed)) == wanted);
    });
}

TEST(Revision, ChangesOneLineForOneCase) {
    const CaseTable table = grid_table();
    Expected expected = parse_expected("[grid]\ncrash: ranks differ  # bug 7\nwrong-value: shapes differ\n", "");
    auto& rules = expected.sections["grid"].expectations;
    std::vector<StatusSet> observed = outcomes_under(table, rules);
    observed[table.select(rule_for_case("sum/f32/3x1/3/via=layer")).at(0)] = only(Status::pass);
    rules = revise(table, rules, observed);
    EXPECT_EQ(to_text(expected),
              "format 1\n\n[grid]\npass: case is sum/f32/3x1/3/via=layer\ncrash: ranks differ  # bug 7\nwrong-value: "
              "shapes differ\n");
}

}  // namespace
}  // namespace bcast::test
