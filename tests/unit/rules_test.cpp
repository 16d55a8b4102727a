#include "defects/findings.hpp"
#include "rules/rule_parser.hpp"
#include "semantics/case_id.hpp"
#include "support/hash.hpp"
#include "support/text.hpp"
#include "tests/unit/any_rule.hpp"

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

TEST(Rules, SpeakOfAnyOperandAndOfLaterShapes) {
    for (const char* id : {"add/f32/matmul:2x2/const:2x1", "add/f32/const:2x1/matmul:2x2"}) {
        EXPECT_TRUE(holds("an operand is from matmul and an operand is constant", id));
        EXPECT_TRUE(holds("source of a is matmul and b is a column, in either order", id));
    }
    EXPECT_FALSE(holds("source of a is matmul and b is a column", "add/f32/const:2x1/matmul:2x2"));
    EXPECT_FALSE(holds("source of a is matmul and b is a column, in either order", "add/f32/matmul:2x1/const:2x2"));
    EXPECT_FALSE(holds("an operand is from conv", "add/f32/matmul:2x2/const:2x1"));
    EXPECT_TRUE(holds("an operand has one element and type is unsigned", "max/u8/2/2/1x1"));
    EXPECT_FALSE(holds("an operand is a scalar", "max/u8/2/2/1x1"));
    EXPECT_FALSE(holds("b is stretched", "add/f32/2x2/2x2/then=2x2_1x2"));
    EXPECT_TRUE(holds("b is stretched, in any run", "add/f32/2x2/2x2/then=2x2_1x2"));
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

TEST(Rules, RoundTripAndSelectWhatTheyMatch) {
    for_all(200, [] {
        const Rule rule = any_rule();
        const Rule reread = parse_rule(to_text(rule));
        RC_ASSERT(to_text(reread) == to_text(rule));
        const Rows rows = mixed_table().select(reread);
        for (int check = 0; check < 30; ++check) {
            const auto row = static_cast<Row>(any_below(mixed_table().size()));
            RC_ASSERT(rule.matches(mixed_table().case_at(row), "") == std::ranges::binary_search(rows, row));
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
    return found == groups && counted == groups.size() - std::ranges::count(groups, 0);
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

}  // namespace
}  // namespace bcast::test
