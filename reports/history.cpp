#include "reports/history.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "reports/markdown.hpp"
#include "support/text.hpp"

namespace bcast {
namespace {

std::string table_of(const std::vector<Lifetime>& lifetimes, const std::vector<std::string>& names, bool are_gone) {
    std::vector<std::string> titles{"Defect", "Result", "Witness"};
    if (names.size() > 1) titles.emplace_back("First bad");
    if (are_gone) titles.emplace_back("First good");
    std::string rows;
    for (const Lifetime& life : lifetimes) {
        const Defect& defect = *life.defect;
        if ((life.last_bad + 1 < names.size()) != are_gone || is_missing_feature(defect.status)) continue;
        std::vector<std::string> cells{plain(defect.title), std::string(info(defect.status).words),
                                       code(defect.witness)};
        if (names.size() > 1) cells.push_back(names[life.first_bad] + (life.was_good_before ? "" : " or earlier"));
        if (are_gone)
            cells.push_back(life.first_good ? names[*life.first_good] : "none; last seen in " + names[life.last_bad]);
        rows += table_row(cells);
    }
    return rows.empty() ? rows : table_head(titles) + rows;
}

std::string section_of(const History& history) {
    std::vector<std::string> names;
    for (const Release& release : history.releases)
        names.push_back(release.target.build().substr(release.target.engine.size() + 1));
    std::vector<Lifetime> lifetimes = history.lifetimes;
    std::ranges::stable_sort(lifetimes, [](const Lifetime& left, const Lifetime& right) {
        return left.last_bad != right.last_bad ? left.last_bad > right.last_bad
                                               : comes_before(*left.defect, *right.defect);
    });
    const TargetName& target = history.releases.front().target;
    const std::string current = table_of(lifetimes, names, false);
    const std::string gone = table_of(lifetimes, names, true);
    return fmt::format("\n## {} on {}\n\nReleases: {}.\n\n{}{}", target.engine, target.device, join(names, ", "),
                       current.empty() ? "No defect in " + names.back() + ", on the cases that it runs.\n"
                                       : "### In " + names.back() + "\n\n" + current,
                       gone.empty() ? "" : "\n### In earlier releases\n\n" + gone);
}

}  // namespace

std::string history_markdown(const std::vector<History>& histories) {
    std::string text =
        "# Findings\n\n`bcast report` wrote this page. It leaves out missing features. First bad is \"or earlier\" "
        "where the release before did\nnot run the cases or failed them otherwise; first good is the next release in "
        "which they pass.\n`bcast repro WITNESS --target TARGET` writes a ticket for any row.\n";
    for (const History& history : histories) text += section_of(history);
    return text;
}

}  // namespace bcast
