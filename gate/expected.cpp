#include "gate/expected.hpp"

#include <fmt/core.h>

#include <utility>

#include "rules/rule_parser.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace bcast {
namespace {

constexpr int64_t format_version = 1;

StatusSet parse_statuses(std::string_view text) {
    StatusSet statuses = 0;
    const std::string words = replace_all(lower(text), "\t", " ");
    for (const std::string_view word : split(words, ' ')) {
        if (!word.empty() && word != "or") statuses |= only(require_named(status_table, "status", word).status);
    }
    if (statuses == 0) throw InputError("no status before the colon");
    return statuses;
}

class Reader {
public:
    void read(std::string_view line, size_t number) {
        const size_t hash = line.find('#');
        const std::string_view content = trim(line.substr(0, hash));
        if (content.empty()) {
            if (!line.empty()) comments_.emplace_back(line);
            return;
        }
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
        expected_.closing_lines = std::move(comments_);
        return std::move(expected_);
    }

private:
    void move_comments_to(std::vector<std::string>& lines) {
        lines.insert(lines.end(), comments_.begin(), comments_.end());
        comments_.clear();
    }

    void read_format(std::string_view version) {
        if (parse_integer(version) != format_version) {
            throw InputError(fmt::format("format {} is not one that this bcast reads; it needs a newer bcast",
                                         one_line(version, 20)));
        }
        move_comments_to(expected_.opening_lines);
    }

    void read_heading(std::string_view heading) {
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
    std::vector<std::string> comments_;
};

std::optional<TargetName> holder_of(const Path& folder, const TargetName& target) {
    std::error_code error;
    if (exists(folder / expected_file_of(target), error)) return target;
    std::optional<TargetName> nearest;
    for (const auto& entry : std::filesystem::directory_iterator(folder, error)) {
        const std::string name = entry.path().filename().string();
        const std::string prefix = target.engine + "-";
        if (!name.starts_with(prefix) || name.find_first_not_of("0123456789.", prefix.size()) != std::string::npos)
            continue;
        const TargetName other = TargetName::parse(name + "/" + target.device);
        const bool holds = !other.release.empty() && other.release <= target.release &&
                           exists(folder / expected_file_of(other), error);
        if (holds && (!nearest || other > *nearest)) nearest = other;
    }
    return nearest;
}

}  // namespace

std::string statuses_text(StatusSet statuses) {
    std::vector<std::string> names;
    for (const StatusInfo& each : status_table) {
        if (allows(statuses, each.status)) names.emplace_back(each.name);
    }
    return join(names, " or ");
}

Expected parse_expected(std::string_view text, std::string_view source) {
    Reader reader;
    size_t number = 0;
    try {
        for (const std::string_view line : lines_of(text)) reader.read(line, ++number);
    } catch (const InputError& error) {
        throw InputError(fmt::format("{}:{}: {}", source, number, error.what()));
    }
    return reader.finish();
}

std::string to_text(const Expected& expected) {
    std::string text;
    const auto add_lines = [&](const std::vector<std::string>& lines) {
        for (const std::string& line : lines) text += line + "\n";
    };
    add_lines(expected.opening_lines);
    text += fmt::format("format {}\n", format_version);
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

Path expected_file_of(const TargetName& target) {
    return target.text() + ".txt";
}

Baseline load_baseline(const Path& folder, const TargetName& target) {
    const auto holder = holder_of(folder, target);
    if (!holder) return {{}, folder, ""};
    const Path file = folder / expected_file_of(*holder);
    return {parse_expected(read_text(file), file.string()), folder, expected_file_of(*holder).string(),
            *holder != target};
}

}  // namespace bcast
