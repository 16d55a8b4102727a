#pragma once

#include <map>

#include "defects/defect.hpp"
#include "gate/status_set.hpp"

namespace bcast {

/// What people review of a defect.
struct Entry {
    Defect defect;
    std::vector<std::string> comments = {};  ///< The lines above it and inside it.
};

/// A line of format 1.
struct Expectation {
    StatusSet statuses = only(Status::pass);
    Rule rule;
    std::string comment = {};                   ///< At the end of its line.
    std::vector<std::string> lines_above = {};  ///< Comment lines.
    size_t line = 0;

    bool is_general() const { return rule.single_case() == nullptr; }
    bool has_comments() const { return !comment.empty() || !lines_above.empty(); }
};

/// Format 1 has one for each suite, where its rules are known to be exact. It stays until that suite is blessed whole.
struct Section {
    std::vector<std::string> lines_above;
    /// The first that matches a case decides. A case that none matches must pass.
    std::vector<Expectation> expectations;
    /// Of the suite that the rules were found in. If empty, they hold for any.
    std::string edition = {};

    /// A rule could then excuse a case that nobody has looked at.
    bool is_outdated(std::string_view suite_edition) const {
        return !edition.empty() && !suite_edition.empty() && edition != suite_edition;
    }
};

/// The known failures of one target.
struct Expected {
    std::vector<std::string> opening_lines;
    std::string record;  ///< The name of the file beside it that has each case.
    std::vector<Entry> entries;
    std::map<std::string, Section, std::less<>> sections;
    std::vector<std::string> closing_lines;
};

/// Errors begin with `source` and the line.
Expected parse_expected(std::string_view text, std::string_view source);
std::string to_text(const Expected& expected);

/// Gives a suite with no section the one under its former name, if that can be its own.
void adopt_former_section(Expected& expected, const std::string& suite, const std::string& former,
                          std::string_view edition);

}  // namespace bcast
