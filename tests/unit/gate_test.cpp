#include "gate/gate.hpp"

#include <unistd.h>

#include "gate/gzip.hpp"
#include "support/text.hpp"
#include "tests/unit/any_rule.hpp"

namespace bcast::test {
namespace {

Entry any_entry(size_t number) {
    Defect defect{"bug-" + std::to_string(number), "Add is wrong: see #12", Status::wrong_value, {"misread"}};
    defect.witness = "add/f32/2/2";
    defect.when = any_rule();
    defect.tested = any_below(2) == 0;
    if (any_below(2) == 0) defect.link = "https://example.org/bugs#12";
    return {defect, {"# Above"}};
}

TEST(ExpectedFiles, RoundTripHoweverTheyAreSaved) {
    for_all(100, [] {
        Expected expected{{"# About this file"}, "cpu.cases.gz", {}, {}, {"# The end"}};
        for (size_t count = any_below(4); count-- > 0;) expected.entries.push_back(any_entry(count));
        for (size_t count = any_below(4); count-- > 0;) {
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
    const std::string entry = "defect one\nstatus: crash\nwhen: ranks differ\n";
    const std::vector<std::pair<std::string, std::string>> bad{
        {"[grid]\n\nwrong-vlaue: ranks differ", "cpu.txt:3: unknown status 'wrong-vlaue'; did you mean 'wrong-value'"},
        {"crash: ranks differ", "cpu.txt:1: a rule belongs under"},
        {"format 3", "newer bcast"},
        {entry + "titel: x", "cpu.txt:4: unknown field 'titel'; did you mean 'title'"},
        {entry + "status: crash", "is a line 'defect <id>' missing?"},
        {entry + entry, "the defect one is listed twice"},
        {"defect one\nstatus: crash", "has no line 'when: ...'"},
        {"record ../cpu.cases.gz", "in the same folder"}};
    for (const auto& each : bad)
        EXPECT_MENTIONS(complaint([&] { parse_expected(each.first, "cpu.txt"); }), each.second);
}

Path record_file() {
    return Path(testing::TempDir()) / ("bcast-" + std::to_string(getpid()) + ".cases.gz");
}

TEST(Records, GiveEachCaseItsOutcomeWhateverTheOrder) {
    const std::array<Recorded, 3> outcomes{{{},
                                            {only(Status::wrong_value), "strides b", "one"},
                                            {StatusSet(only(Status::crash) | only(Status::pass)), "", "two"}}};
    for_all(20, [&] {
        std::map<std::string, Recorded> wanted;
        const size_t first = any_below(mixed_table().size() - 400);
        for (size_t row = first; row < first + 400; ++row) {
            if (any_below(5) > 0) wanted[mixed_table().id(row)] = outcomes[any_below(6) % 4 % 3];
        }
        RecordWriter forward;
        RecordWriter backward;
        for (const auto& [id, outcome] : wanted) forward.set(id, outcome);
        for (auto each = wanted.rbegin(); each != wanted.rend(); ++each) backward.set(each->first, each->second);
        RC_ASSERT(forward.bytes({}) == backward.bytes({}));
        write_file(record_file(), forward.bytes({}));
        const Record record = Record::load(record_file());
        for (size_t row = first; row < first + 400; ++row) {
            const std::string id = mixed_table().id(row);
            const Recorded* found = record.find(id);
            RC_ASSERT((wanted.contains(id) ? found != nullptr && *found == wanted[id] : found == nullptr));
        }
    });
    remove(record_file());
}

TEST(Records, ThatAreDamagedAreRefused) {
    RecordWriter writer;
    writer.set("add/f32/2/2", {});
    const std::string whole = writer.bytes({});
    for (const std::string& bytes :
         {whole.substr(0, whole.size() - 3), std::string(), std::string("bcast record 1\n"),
          gzipped("bcast record 1\n/2/2\ncases\tadd/f32*\t0 2 0\n"), gzipped("bcast record 2\n")}) {
        write_file(record_file(), bytes);
        EXPECT_MENTIONS(complaint([] { Record::load(record_file()); }), record_file().string());
    }
    remove(record_file());
}

TEST(Gate, IsStrictInBothDirections) {
    const StatusSet pass = only(Status::pass);
    const StatusSet wrong = only(Status::wrong_value);
    EXPECT_EQ(deviation_of({Status::pass}, pass), std::nullopt);
    EXPECT_EQ(deviation_of({Status::unsupported}, pass), Deviation::new_failure);
    EXPECT_EQ(deviation_of({Status::unstable}, pass), Deviation::new_failure);
    EXPECT_EQ(deviation_of({Status::crash}, wrong), Deviation::other_failure);
    EXPECT_EQ(deviation_of({Status::pass}, wrong), Deviation::unexpected_pass);
    EXPECT_EQ(deviation_of({Status::crash}, pass | only(Status::crash)), std::nullopt);
    EXPECT_EQ(deviation_of({Status::wrong_value, "precision f32"}, wrong, "precision f32"), std::nullopt);
    EXPECT_EQ(deviation_of({Status::wrong_value, "strides b"}, wrong, "precision f32"), Deviation::other_failure);
}

}  // namespace
}  // namespace bcast::test
