#include "gate/expected.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <utility>

#include "defects/defects_file.hpp"
#include "rules/rule_parser.hpp"
#include "semantics/case_id.hpp"
#include "semantics/cause.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace bcast {
namespace {

constexpr int64_t format_version = 2;

class Reader {
public:
    void read(std::string_view line, size_t number) {
        const size_t hash = line.find('#');
        const std::string_view content = trim(line.substr(0, hash));
        if (content.empty()) {
            if (!line.empty()) comments_.emplace_back(line);
            return;
        }
        const std::string first_word = lower(content.substr(0, content.find_first_of(" \t:")));
        if (first_word == "defect" || first_word == "record") {
            if (hash != std::string_view::npos) comments_.emplace_back(line.substr(hash));
            return first_word == "defect" ? begin_entry(trim(content.substr(6))) : read_record(trim(content.substr(6)));
        }
        if (in_entry_ && !content.starts_with('[')) return read_field(line);
        const bool is_format = lower(content).starts_with("format");
        const bool is_edition = lower(content).starts_with("edition");
        if (!is_format && !is_edition && !content.starts_with('[')) {
            return read_expectation(content, hash == std::string_view::npos ? "" : trim(line.substr(hash + 1)), number);
        }
        if (hash != std::string_view::npos) comments_.emplace_back(line.substr(hash));
        if (is_format) return read_format(trim(content.substr(6)));
        if (is_edition) return read_edition(trim(content.substr(7)));
        read_heading(content);
    }

    Expected finish() {
        end_entry();
        expected_.closing_lines = std::move(comments_);
        return std::move(expected_);
    }

private:
    void move_comments_to(std::vector<std::string>& lines) {
        lines.insert(lines.end(), comments_.begin(), comments_.end());
        comments_.clear();
    }

    void read_format(std::string_view version) {
        if (const int64_t number = parse_integer(version).value_or(0); number < 1 || number > format_version) {
            throw InputError(fmt::format("format {} is not one that this bcast reads; it needs a newer bcast",
                                         one_line(version, 20)));
        }
        move_comments_to(expected_.opening_lines);
    }

    void read_record(std::string_view name) {
        if (name.empty() || name.contains('/')) throw InputError("record takes the name of a file in the same folder");
        expected_.record = name;
        move_comments_to(expected_.opening_lines);
    }

    void begin_entry(std::string_view id) {
        end_entry();
        Entry entry{{lower(id), ""}};
        require_defect_id(entry.defect.id);
        if (std::ranges::any_of(expected_.entries,
                                [&](const Entry& each) { return each.defect.id == entry.defect.id; }))
            throw InputError(fmt::format("the defect {} is listed twice", entry.defect.id));
        move_comments_to(entry.comments);
        expected_.entries.push_back(std::move(entry));
        in_entry_ = true;
    }

    void end_entry() {
        for (const char* field : {"status", "when"}) {
            if (in_entry_ && !fields_.contains(field))
                throw InputError(
                    fmt::format("the defect {} has no line '{}: ...'", expected_.entries.back().defect.id, field));
        }
        if (in_entry_ && expected_.entries.back().defect.title.empty())
            expected_.entries.back().defect.title = expected_.entries.back().defect.id;
        in_entry_ = false;
        fields_.clear();
    }

    void read_field(std::string_view line) {
        const size_t colon = line.find(':');
        if (colon == std::string_view::npos)
            throw InputError("expected '<field>: <value>', as in 'title: Add is wrong'");
        const std::string field = lower(trim(line.substr(0, colon)));
        std::string_view value = trim(line.substr(colon + 1));
        // A title, a link or an engine's message may hold a # of its own.
        const size_t hash =
            field == "title" || field == "link" || field == "cause" ? std::string_view::npos : value.find('#');
        if (hash != std::string_view::npos) comments_.emplace_back(value.substr(hash));
        value = trim(value.substr(0, hash));
        move_comments_to(expected_.entries.back().comments);
        if (!fields_.insert(field).second && field != "cause")
            throw InputError(fmt::format("'{}' is given twice; is a line 'defect <id>' missing?", field));
        set_field(expected_.entries.back().defect, field, value);
    }

    static void set_field(Defect& defect, const std::string& field, std::string_view value) {
        if (field == "title") {
            defect.title = value;
        } else if (field == "link") {
            defect.link = value;
        } else if (field == "cause") {
            defect.causes.push_back(cause_key(value));
        } else if (field == "status") {
            defect.status = require_named(status_table, "status", lower(value)).status;
            if (!is_failure(defect.status)) throw InputError("a defect's status is a failure");
        } else if (field == "when") {
            defect.when = parse_rule(value);
        } else if (field == "witness") {
            defect.witness = to_id(parse_recorded_case(value));
        } else if (field == "tested") {
            if (lower(value) != "yes" && lower(value) != "no") throw InputError("tested is yes or no");
            defect.tested = lower(value) == "yes";
        } else {
            throw unknown_name("field", field, {"title", "link", "status", "cause", "when", "witness", "tested"});
        }
    }

    void read_heading(std::string_view heading) {
        end_entry();
        if (!heading.ends_with(']') || heading.size() < 3)
            throw InputError("expected a suite name in brackets, as in [grid]");
        section_ = &expected_.sections[lower(trim(heading.substr(1, heading.size() - 2)))];
        move_comments_to(section_->lines_above);
    }

    void read_edition(std::string_view edition) {
        if (section_ == nullptr) throw InputError("an edition belongs under the name of its suite, such as [grid]");
        if (edition.size() != 8) throw InputError("an edition has 8 hexadecimal digits, as bless writes them");
        section_->edition = lower(edition);
    }

    void read_expectation(std::string_view content, std::string_view comment, size_t number) {
        const size_t colon = content.find(':');
        if (colon == std::string_view::npos)
            throw InputError("expected '<status>: <rule>', as in 'wrong-value: ranks differ'");
        Expectation expectation{parse_statuses(content.substr(0, colon)),
                                parse_rule(trim(content.substr(colon + 1))),
                                std::string(comment),
                                {},
                                number};
        if (section_ == nullptr) throw InputError("a rule belongs under the name of its suite, such as [grid]");
        move_comments_to(expectation.lines_above);
        section_->expectations.push_back(std::move(expectation));
    }

    Expected expected_;
    Section* section_ = nullptr;
    bool in_entry_ = false;
    std::set<std::string> fields_;
    std::vector<std::string> comments_;
};

}  // namespace

Expected parse_expected(std::string_view text, std::string_view source) {
    Reader reader;
    size_t number = 0;
    try {
        for (const std::string_view line : lines_of(text)) reader.read(line, ++number);
        return reader.finish();
    } catch (const InputError& error) {
        throw InputError(fmt::format("{}:{}: {}", source, number, error.what()));
    }
}

std::string to_text(const Expected& expected) {
    std::string text;
    const auto add_lines = [&](const std::vector<std::string>& lines) {
        for (const std::string& line : lines) text += line + "\n";
    };
    add_lines(expected.opening_lines);
    text += fmt::format("format {}\n", format_version);
    if (!expected.record.empty()) text += "record " + expected.record + "\n";
    for (const auto& [defect, comments] : expected.entries) {
        text += "\n";
        add_lines(comments);
        text += fmt::format("defect {}\n  title: {}\n", defect.id, defect.title);
        if (!defect.link.empty()) text += "  link: " + defect.link + "\n";
        text += fmt::format("  status: {}\n", info(defect.status).name);
        for (size_t i = 0; cause_matters(defect.status) && i < defect.causes.size(); ++i)
            text += "  cause: " + defect.causes[i] + "\n";
        text += fmt::format("  when: {}\n{}", to_text(defect.when), defect.tested ? "" : "  tested: no\n");
        if (!defect.witness.empty()) text += "  witness: " + defect.witness + "\n";
    }
    for (const auto& [suite, section] : expected.sections) {
        text += "\n";
        add_lines(section.lines_above);
        text += "[" + suite + "]\n";
        if (!section.edition.empty()) text += "edition " + section.edition + "\n";
        for (const Expectation& each : section.expectations) {
            add_lines(each.lines_above);
            text += fmt::format("{}: {}{}{}\n", statuses_text(each.statuses), to_text(each.rule),
                                each.comment.empty() ? "" : "  # ", each.comment);
        }
    }
    if (!expected.closing_lines.empty()) text += "\n";
    add_lines(expected.closing_lines);
    return text;
}

void adopt_former_section(Expected& expected, const std::string& suite, const std::string& former,
                          std::string_view edition) {
    const auto section = expected.sections.find(former);
    if (expected.sections.contains(suite) || section == expected.sections.end() || section->second.is_outdated(edition))
        return;
    expected.sections[suite] = section->second;
    // With no edition it may be another suite's too.
    if (!section->second.edition.empty()) expected.sections.erase(section);
}

}  // namespace bcast
