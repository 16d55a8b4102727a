#include "reports/history.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "gate/difference.hpp"
#include "reports/markdown.hpp"
#include "support/text.hpp"

namespace bcast {
namespace {

constexpr size_t spans_a_release = 10;
constexpr size_t rules_a_span = 2;

using Releases = std::vector<const TargetResults*>;

std::string release_name(const TargetResults& release) {
    const TargetName& name = release.record.target;
    return name.build().substr(name.engine.size() + 1);
}

/// Cases that began to fail in one way in one release, and first passed again in the same later one.
struct Span {
    Status status;
    size_t first_good;  ///< Past the last release if there is none.
    bool seen_before;   ///< Whether any earlier release ran them.
    size_t count = 0;
    std::vector<Covering> rules = {};
};

class Timeline {
public:
    explicit Timeline(const Releases& releases) : releases_(releases) {
        for (const TargetResults* release : releases) indexes_.emplace_back(release->results.cases());
    }

    std::vector<Span> spans_from(size_t release) {
        const ResultTable& results = releases_[release]->results;
        std::vector<Span> spans;
        Groups groups(results.size());
        for (Row row = 0; row < results.size(); ++row) {
            const auto span = span_of(release, row);
            if (!span) continue;
            const auto same = [&](const Span& each) {
                return std::tie(each.status, each.first_good, each.seen_before) ==
                       std::tie(span->status, span->first_good, span->seen_before);
            };
            groups[row] = static_cast<uint16_t>(std::find_if(spans.begin(), spans.end(), same) - spans.begin() + 1);
            if (groups[row] > spans.size()) spans.push_back(*span);
            ++spans[groups[row] - 1].count;
        }
        for (Covering& covering : exact_cover(results.cases(), std::move(groups)))
            spans[covering.group - 1].rules.push_back(std::move(covering));
        return spans;
    }

private:
    std::optional<Status> status_in(size_t release, Row likely_row, const std::string& id) {
        const ResultTable& results = releases_[release]->results;
        const auto row = indexes_[release].find(id, likely_row);
        return row && !is_left_out(results.status(*row)) ? std::optional(results.status(*row)) : std::nullopt;
    }

    std::optional<Span> span_of(size_t release, Row row) {
        const Status status = releases_[release]->results.status(row);
        if (status >= Status::unsupported) return std::nullopt;
        const std::string id = releases_[release]->results.cases().id(row);
        std::optional<Status> before;
        for (size_t earlier = release; !before && earlier-- > 0;) before = status_in(earlier, row, id);
        if (before == status) return std::nullopt;
        size_t later = release + 1;
        while (later < releases_.size() && status_in(later, row, id) != Status::pass) ++later;
        return Span{status, later, before.has_value()};
    }

    const Releases& releases_;
    std::vector<RowIndex> indexes_;
};

std::string history_of(const Releases& releases) {
    std::vector<std::string> names;
    for (const TargetResults* release : releases) names.push_back(release_name(*release));
    const TargetName& target = releases.front()->record.target;
    std::string text =
        fmt::format("\n## {} on {}\n\nReleases: {}.\n\n", target.engine, target.device, join(names, ", "));
    std::string rows;
    Timeline timeline(releases);
    for (size_t release = 0; release < releases.size(); ++release) {
        std::vector<Span> spans = timeline.spans_from(release);
        std::stable_sort(spans.begin(), spans.end(), [](const Span& left, const Span& right) {
            return std::pair(!is_silently_wrong(left.status), right.count) <
                   std::pair(!is_silently_wrong(right.status), left.count);
        });
        const CaseTable& cases = releases[release]->results.cases();
        size_t unshown = 0;
        for (size_t i = 0; i < spans.size(); ++i) {
            const Span& span = spans[i];
            unshown += span.count;
            for (size_t k = 0; i < spans_a_release && k < std::min(span.rules.size(), rules_a_span); ++k) {
                const Covering& covering = span.rules[k];
                unshown -= covering.rows.size();
                rows += table_row({names[release] + (span.seen_before ? "" : " or earlier"),
                                   span.first_good < names.size() ? names[span.first_good] : "none yet",
                                   std::string(info(span.status).name), grouped(covering.rows.size()),
                                   code(to_text(covering.rule)), code(cases.id(cases.simplest(covering.rows)))});
            }
        }
        if (unshown > 0) rows += table_row({names[release], "", "", grouped(unshown), "smaller findings", ""});
    }
    return text + (rows.empty()
                       ? "Nothing fails in any of them.\n"
                       : table_head({"First bad", "First good", "Status", "Cases", "Where", "Smallest"}) + rows);
}

}  // namespace

std::string history_markdown(const std::vector<TargetResults>& targets) {
    std::map<std::pair<std::string, std::string>, Releases> lines;
    for (const TargetResults& target : targets) {
        const TargetName& name = target.record.target;
        if (!name.release.empty()) lines[{name.engine, name.device}].push_back(&target);
    }
    std::string text;
    for (const auto& [line, releases] : lines) {
        if (releases.size() > 1) text += history_of(releases);
    }
    return text.empty() ? text
                        : "# Findings by release\n\nFirst bad is where the cases began to fail in this way; first good "
                          "is the next release in which they pass.\n" +
                              text;
}

}  // namespace bcast
