#include <bit>
#include <set>

#include "gate/gate.hpp"
#include "reports/backend_ops_csv.hpp"
#include "reports/listing.hpp"
#include "reports/matrix.hpp"
#include "semantics/case_id.hpp"
#include "store/backend_ops_import.hpp"
#include "store/listing_import.hpp"
#include "support/text.hpp"
#include "tests/unit/helpers.hpp"

namespace bcast::test {
namespace {

const Path& root() {
    static const Path path = Path(BCAST_SUITES).parent_path();
    return path;
}

Path scratch(const std::string& name) {
    return Path(testing::TempDir()) / ("bcast-" + std::to_string(getpid()) + "-" + name);
}

std::set<std::string> ids_from(const std::string& toml) {
    write_file(scratch("suite.toml"), toml);
    std::set<std::string> ids;
    for (const SelectedCase& each : cases_of(scratch("suite.toml"))) ids.insert(each.id);
    std::filesystem::remove(scratch("suite.toml"));
    return ids;
}

TEST(Suites, HaveTheirPromisedSizes) {
    EXPECT_EQ(cases_of("grid").size(), 3844);
    EXPECT_EQ(cases_of("grid-onnx").size(), 3844);
    EXPECT_GE(standard_cases().size(), 150000);
    std::set<const Op*> ops;
    // Together they are what a slow device runs.
    for (const char* suite : {"smoke", "witnesses"}) {
        for (const SelectedCase& each : cases_of(suite)) ops.insert(each.item.op);
    }
    EXPECT_EQ(ops.size(), op_table().size());
}

TEST(Suites, StandardHasEveryTypeSourceAndCountOnce) {
    std::set<std::string> ids;
    std::set<std::pair<const Op*, Type>> typed;
    std::set<Source> sources;
    std::set<size_t> counts;
    for (const auto& [item, id, suite] : standard_cases()) {
        ASSERT_TRUE(ids.insert(id).second) << id;
        typed.emplace(item.op, item.type());
        counts.insert(item.operands.size());
        for (const Operand& operand : item.operands) sources.insert(operand.source);
    }
    for (const Op& op : op_table()) {
        for (const TypeInfo& type : type_table) {
            const bool defined = contains(op.types, type.type) && (op.name != "fmod" || is_float(type.type));
            EXPECT_EQ(typed.contains({&op, type.type}), defined) << op.name << " " << type.name;
        }
    }
    EXPECT_EQ(sources.size(), source_table().size());
    EXPECT_EQ(counts, (std::set<size_t>{1, 2, 3, 4, 5, 6}));
}

TEST(Suites, KeepTheirCasesWhenADimensionIsAdded) {
    const std::string block =
        "[[cases]]\nops = ['add', 'max']\nranks = [2, 3, 4]\nextents = [2, 3]\nsources = ['input', 'const']\n";
    for (const std::string sampling : {"sample = 20\n", "draws = 50\n"}) {
        std::set<std::string> with_key;
        for (const std::string& id : ids_from(block + sampling + "opt = ['on', 'off']\n"))
            with_key.insert(replace_all(id, "/opt=off", ""));
        EXPECT_EQ(with_key, ids_from(block + sampling));
    }
}

TEST(Suites, AreRefusedWithLineAndKey) {
    const std::string start = "[[cases]]\nops = 'sum'\n";
    const std::vector<std::pair<std::string, std::string>> bad{
        {start + "rnaks = 1", "suite.toml:3: rnaks: unknown key 'rnaks'; did you mean 'ranks'"},
        {start + "ranks = [1, 99]", "suite.toml:3: ranks: expected a whole number from 0 to 32"},
        {start + "via = 'layr'", "did you mean 'layer'"},
        {start + "ranks = 1", "suite.toml:1: cases: give either"},
        {start + "ranks = [", "suite.toml:3"},
        {start + "ranks = 12\nextents = 2\noperands = 6", "past the limit of 10^9"},
        {start + "shapes = '1/1'\ntypes = 'i8'", "no op here takes"},
        {start + "shapes = '2x3/2x4'", "suite.toml:1: cases: this table gives no case"},
        {start + "shapes = '2/2'\nfilter = 'ranks differ'", "gives no case"},
        {start + "ids = 'add/f32/1/1'", "belongs above"},
        {"include = './" + scratch("suite.toml").filename().string() + "'", "circle"}};
    for (const auto& entry : bad) EXPECT_MENTIONS(complaint([&] { ids_from(entry.first); }), entry.second);
}

TEST(Imports, ReadBackTheListingThatWasWritten) {
    const auto grid = cases_of("grid");
    for_all(20, [&] {
        std::map<std::string, Status> failures;
        for (size_t count = any_below(50); count-- > 0;)
            failures[any_of(grid).id] = static_cast<Status>(any_below(static_cast<size_t>(Status::unsupported)));
        ResultTable results;
        for (const SelectedCase& each : grid)
            results.add({each.id, {failures.contains(each.id) ? failures[each.id] : Status::pass}, "", "grid"});
        write_listing(
            scratch("listing.md"),
            {TargetName::parse("opencv-4.7.0/cuda"), RunState::complete, "", {{"backend id", "5"}, {"target id", "6"}}},
            results);
        const auto read = parse_listing(read_text(scratch("listing.md")), "");
        RC_ASSERT(read.size() == 1U);
        RC_ASSERT(read[0].device == "cuda" && read[0].failures == failures);
    });
    std::filesystem::remove(scratch("listing.md"));
}

TEST(Imports, ReadBackTheCsvThatWasWritten) {
    std::vector<SelectedCase> cases = cases_of("ggml");
    std::erase_if(cases, [](const SelectedCase& each) {
        return each.item.operands[0].shape.size() != 4 || each.item.has("rule") || each.item.has("inplace");
    });
    for_all(100, [&] {
        const std::string& id = any_of(cases).id;
        const bool passed = any_below(2) == 0;
        ResultTable results;
        results.add({id, {passed ? Status::pass : Status::wrong_value}, "", "ggml"});
        write_backend_ops(scratch("ops.csv"), TargetName::parse("ggml-1/cpu"), results);
        const Result read = read_backend_ops(scratch("ops.csv")).devices.begin()->second.at(0);
        RC_ASSERT(read.id == id && read.outcome.status == (passed ? Status::claimed : Status::unsupported));
    });
    std::filesystem::remove(scratch("ops.csv"));
}

/// The worst that the expected file allows, for each op.
std::map<const Op*, StatusCounts> expected_counts(const TargetName& target) {
    std::map<const Op*, StatusCounts> counts;
    load_baseline(root() / "expected", target).record.for_each([&](const std::string& id, const Recorded& recorded) {
        ++counts[find_named(op_table(), id.substr(0, id.find('/')))][std::countr_zero(recorded.statuses)];
    });
    return counts;
}

TEST(Published, ExpectedFilesNameTheCurrentEditionOfEachSuite) {
    std::map<std::string, std::string> editions;
    for (const std::string& name : suite_names(BCAST_SUITES)) editions[name] = load_suite(name, BCAST_SUITES).edition;
    for (const auto& entry : std::filesystem::recursive_directory_iterator(root() / "expected")) {
        if (entry.path().extension() != ".txt") continue;
        for (const auto& [suite, section] : parse_expected(read_text(entry.path()), "").sections) {
            const auto& rules = section.expectations;
            const bool general = std::ranges::any_of(rules, std::mem_fn(&Expectation::is_general));
            EXPECT_EQ(section.edition, general ? editions.at(suite) : "") << entry.path() << " " << suite;
        }
    }
}

TEST(Published, MatrixIsInStepWithTheExpectedFiles) {
    const std::string matrix = read_text(root() / "reports/published/README.md");
    size_t targets = 0;
    for (const auto& entry : std::filesystem::recursive_directory_iterator(root() / "expected")) {
        if (entry.path().extension() != ".txt") continue;
        ++targets;
        const TargetName target =
            TargetName::parse(relative(entry.path(), root() / "expected").replace_extension().string());
        for (const auto& [op, counts] : expected_counts(target)) {
            const std::string link = "](" + page_link(target, op->name) + ")";
            const size_t end = matrix.find(link);
            ASSERT_NE(end, std::string::npos) << link << " is not in the published matrix; run scripts/publish";
            const size_t start = matrix.rfind('[', end) + 1;
            const std::string shown = replace_all(replace_all(matrix.substr(start, end - start), "°", ""), "☑️", "✅");
            EXPECT_EQ(shown, mark_for(counts).symbol) << link << " is out of date; run scripts/publish";
        }
    }
    EXPECT_GE(targets, 10);
    uintmax_t bytes = 0;
    for (const auto& entry : std::filesystem::recursive_directory_iterator(root() / "reports/published"))
        bytes += entry.is_regular_file() ? entry.file_size() : 0;
    EXPECT_LT(bytes, 1'000'000);
}

}  // namespace
}  // namespace bcast::test
