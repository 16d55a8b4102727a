#include "reports/diff_report.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "reports/defect_text.hpp"
#include "reports/markdown.hpp"
#include "support/text.hpp"

namespace bcast {
namespace {

/// GitHub refuses a comment of more than 65,536 characters.
constexpr size_t most_characters = 40000;
constexpr size_t moves_shown = 5;

std::string gaps_text(const Difference& changes, const std::string& name) {
    std::string text;
    if (changes.only_old > 0)
        text += fmt::format("- **{} ran before and not on {}.**\n", counted(changes.only_old, "case"), name);
    if (changes.only_new > 0) {
        text += fmt::format(
            "- {} ran on {} and not before{}.\n", counted(changes.only_new, "case"), name,
            changes.only_new_failing > 0 ? fmt::format(", **and {} failed**", grouped(changes.only_new_failing)) : "");
    }
    if (changes.not_applicable > 0)
        text += fmt::format("- {} did not apply to {} or to the older target.\n",
                            counted(changes.not_applicable, "case"), name);
    return text;
}

std::string totals_text(const Difference& difference) {
    const Changes& changes = difference.changes;
    std::vector<std::string> parts;
    for (const auto& [shift, words] :
         {std::pair(Shift::broken, "broken"), std::pair(Shift::worse, "changed for the worse"),
          std::pair(Shift::changed, "changed otherwise"), std::pair(Shift::fixed, "fixed")}) {
        if (changes.count(shift) > 0) parts.push_back(fmt::format("{} {}", grouped(changes.count(shift)), words));
    }
    if (parts.empty()) return fmt::format("{} compared, and none changed.\n", counted(difference.compared, "case"));
    return fmt::format("{} compared: {}. Defects: {}.\n", counted(difference.compared, "case"), join(parts, ", "),
                       change_counts(changes));
}

std::string changes_text(const Difference& difference, size_t room) {
    std::string text;
    size_t left_out = 0;
    for (size_t i = 0; i < difference.changes.defects.size(); ++i) {
        const DefectChange& change = difference.changes.defects[i];
        const Defect& defect = change.defect;
        const bool gained = change.kind <= DefectChange::Kind::changed;
        const bool has_room = text.size() < room;
        if (!has_room && !(gained && is_silently_wrong(defect.status))) {
            ++left_out;
            continue;
        }
        const bool is_whole = (change.kind == DefectChange::Kind::added || change.kind >= DefectChange::Kind::fixed) &&
                              !defect.witness.empty();
        text += fmt::format("- **{}{}:** {}. {}. {}. For example {}.\n", capitalised(word_for(change.kind)),
                            gained && !change.worse ? ", and no worse" : "", plain(defect.title),
                            result_in_words(defect.status), change_extent(change),
                            code(is_whole ? defect.witness : difference.examples[i]));
        if (change.kind == DefectChange::Kind::added && has_room)
            text += fmt::format("  - When {}{}\n", code(to_text(defect.when)), defect.tested ? "" : " (untested)");
    }
    if (left_out > 0) text += fmt::format("- and {}\n", counted(left_out, "more change"));
    for (size_t i = 0; i < std::min(difference.moves.size(), moves_shown); ++i) {
        const KernelMove& move = difference.moves[i];
        const bool to_reference =
            lower(move.after).find("ref") != std::string::npos && lower(move.before).find("ref") == std::string::npos;
        text +=
            fmt::format("- **Another kernel{}: {}**, {} to {}, such as {}\n", to_reference ? ", a reference one" : "",
                        counted(move.cases, "case"), code(move.before), code(move.after), code(move.example));
    }
    if (difference.moves.size() > moves_shown)
        text += fmt::format("- and {} between kernels\n", counted(difference.moves.size() - moves_shown, "more move"));
    return text.empty() ? text : "\n" + text;
}

}  // namespace

DiffReport diff_report(const std::vector<TargetDiff>& targets) {
    bool worse = false;
    bool incomplete = false;
    std::string body;
    std::string gaps;
    for (const auto& [older, newer, difference, loss] : targets) {
        if (!difference && loss.empty()) {
            gaps += fmt::format("- {} has no {} results.\n", code((newer ? newer : older)->text()),
                                newer ? "older" : "newer");
            continue;
        }
        body += fmt::format("\n### {}{}\n\n", code(older->text()), newer ? " to " + code(newer->text()) : "");
        worse = worse || !difference || difference->changes.is_worse();
        incomplete = incomplete || (difference && difference->has_gaps());
        body += difference ? totals_text(*difference) + changes_text(*difference, most_characters / targets.size())
                           : loss + "\n";
        if (difference) gaps += gaps_text(*difference, code(newer->text()));
    }
    const char* headline = worse          ? "something got worse"
                           : incomplete   ? "no verdict, since the two sides ran different cases"
                           : gaps.empty() ? "nothing got worse"
                                          : "nothing got worse where both ran";
    return {
        fmt::format("## Broadcasting: {}\n{}{}", headline, body, gaps.empty() ? "" : "\n### Not compared\n\n" + gaps),
        worse || incomplete};
}

}  // namespace bcast
