#pragma once

#include <map>

#include "rules/rule.hpp"
#include "semantics/result.hpp"
#include "semantics/target_name.hpp"
#include "support/files.hpp"

namespace bcast {

/// The outcomes that a case may have, one bit a status. With several, the case is unstable.
using StatusSet = uint16_t;

constexpr StatusSet only(Status status) {
    return static_cast<StatusSet>(1U << static_cast<unsigned>(status));
}
constexpr bool allows(StatusSet set, Status status) {
    return (set & only(status)) != 0;
}

/// "wrong-value or crash"
std::string statuses_text(StatusSet statuses);

struct Expectation {
    StatusSet statuses = only(Status::pass);
    Rule rule;
    std::string comment = {};                   ///< At the end of its line.
    std::vector<std::string> lines_above = {};  ///< Comment lines.
    size_t line = 0;

    bool is_general() const { return rule.single_case() == nullptr; }
    bool has_comments() const { return !comment.empty() || !lines_above.empty(); }
};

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

/// The known failures of one target. A section holds for the cases of one suite, where its rules are known to be exact.
struct Expected {
    std::vector<std::string> opening_lines;
    std::map<std::string, Section, std::less<>> sections;
    std::vector<std::string> closing_lines;
};

/// Errors begin with `source` and the line.
Expected parse_expected(std::string_view text, std::string_view source);
std::string to_text(const Expected& expected);

/// Gives a suite with no section the one under its former name, if that can be its own.
void adopt_former_section(Expected& expected, const std::string& suite, const std::string& former,
                          std::string_view edition);

/// The expected file that holds a target.
struct Baseline {
    Expected expected;
    Path folder;
    std::string file;  ///< Within the expected folder. Empty if there is none.
    bool borrowed = false;
    std::vector<std::string> outdated = {};  ///< The suites whose general rules were set aside.
};

Path expected_file_of(const TargetName& target);

/// The target's own file; else that of its release without the label; else the nearest earlier release's.
Baseline load_baseline(const Path& folder, const TargetName& target);

}  // namespace bcast
