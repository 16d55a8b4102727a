#include "reports/timings.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "reports/markdown.hpp"
#include "rules/cover.hpp"
#include "semantics/case_id.hpp"
#include "store/csv.hpp"
#include "store/pairing.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace bcast {
namespace {

/// Stretching reads less memory, so it should take less time than the baseline.
constexpr double slow_ratio = 2;
/// A pattern between the two ratios may fall on either side of a rule.
constexpr double fine_ratio = 1.5;
/// Between processes on an idle machine, times still differ by up to about this much beyond their ranges.
constexpr double noise_margin = 1.3;

const Timing* timed(const std::vector<Timing>& timings, const std::string& id) {
    const auto found =
        std::ranges::find_if(timings, [&](const Timing& each) { return each.id == id && each.status == Status::pass; });
    return found == timings.end() ? nullptr : &*found;
}

/// One list item for each rule that covers group `group`, with its case of the largest `ratios`.
std::string rules_text(const std::vector<Timing>& timings, const Groups& groups, uint16_t group,
                       const std::vector<double>& ratios, std::string_view word) {
    CaseTable cases;
    for (const Timing& timing : timings) cases.add(timing.id);
    std::string text;
    for (const Covering& covering : exact_cover(cases, groups)) {
        if (covering.group != group) continue;
        const Row worst =
            *std::ranges::max_element(covering.rows, [&](Row left, Row right) { return ratios[left] < ratios[right]; });
        text += fmt::format("- **{}** where {}: up to {:.1f} times {}, for {}\n", counted(covering.rows.size(), "case"),
                            code(to_text(covering.rule)), ratios[worst], word, code(timings[worst].id));
    }
    return text;
}

std::string changes_between(const std::vector<Timing>& before, const std::vector<Timing>& after, bool& worse) {
    enum Group : uint16_t { unchanged, slower, faster };
    Groups groups;
    std::vector<double> ratios;
    std::string lost;
    for (const Timing& timing : after) {
        const Timing* old = timed(before, timing.id);
        const bool both = old != nullptr && timing.status == Status::pass;
        if (old != nullptr && !both) lost += fmt::format("- {} is now {}\n", code(timing.id), info(timing.status).name);
        groups.push_back(!both                                         ? any_group
                         : timing.lowest > old->highest * noise_margin ? uint16_t{slower}
                         : old->lowest > timing.highest * noise_margin ? uint16_t{faster}
                                                                       : uint16_t{unchanged});
        ratios.push_back(both ? std::max(timing.median / old->median, old->median / timing.median) : 0);
    }
    const auto was_not_timed_again = [&](const Timing& old) {
        return old.status == Status::pass &&
               std::ranges::none_of(after, [&](const Timing& each) { return each.id == old.id; });
    };
    if (lost.empty() && std::ranges::count(groups, any_group) == std::ssize(groups))
        throw InputError("nothing to compare: no case was timed in both");
    if (const auto missing = std::ranges::count_if(before, was_not_timed_again))
        lost += fmt::format("- {} timed before and not now\n", counted(missing, "case"));
    const std::string slow = rules_text(after, groups, slower, ratios, "slower") + lost;
    const std::string fast = rules_text(after, groups, faster, ratios, "faster");
    worse = worse || !slow.empty();
    return slow.empty() && fast.empty() ? "No change beyond the noise.\n" : slow + fast;
}

}  // namespace

std::string write_timings(const Path& folder, const TargetName& target, const Description& description,
                          const std::vector<Timing>& timings) {
    std::string csv = "target,case,baseline,status,median_us,lowest_us,highest_us,gb_per_s,ratio,kernel\n";
    std::string table = table_head({"Case", "Median µs", "Range µs", "GB/s", "Ratio", "Kernel"});
    std::string failures;
    Groups groups;
    std::vector<double> ratios;
    for (const Timing& timing : timings) {
        if (timing.failed()) failures += fmt::format("- {}: {}\n", code(timing.id), info(timing.status).name);
        const Timing* baseline = timing.status == Status::pass ? timed(timings, timing.baseline) : nullptr;
        const double ratio = ratios.emplace_back(baseline != nullptr ? timing.median / baseline->median : 0);
        const double bandwidth =
            timing.median > 0 ? static_cast<double>(total_bytes(parse_case(timing.id))) / timing.median / 1e3 : 0;
        const bool slow = ratio >= slow_ratio && timing.lowest > baseline->highest;
        groups.push_back(slow ? 1 : baseline == nullptr || ratio > fine_ratio ? any_group : 0);
        csv += fmt::format("{},{},{},{},{:.2f},{:.2f},{:.2f},{:.2f},{:.2f},{}\n", target.text(), timing.id,
                           timing.baseline, info(timing.status).name, timing.median, timing.lowest, timing.highest,
                           bandwidth, ratio, csv_field(timing.kernel));
        table += timing.status != Status::pass
                     ? table_row({code(timing.id), std::string(info(timing.status).name), "", "", "", ""})
                     : table_row({code(timing.id), fmt::format("{:.0f}", timing.median),
                                  fmt::format("{:.0f} to {:.0f}", timing.lowest, timing.highest),
                                  fmt::format("{:.1f}", bandwidth),
                                  baseline == nullptr ? "" : fmt::format("{0}{1:.2f}{0}", slow ? "**" : "", ratio),
                                  timing.kernel.empty() ? "" : code(timing.kernel)});
    }
    const auto compared = std::ranges::count_if(ratios, [](double ratio) { return ratio > 0; });
    std::string slow = rules_text(timings, groups, 1, ratios, "the baseline");
    slow = fmt::format(
        "{} of {} cases were right and could be timed; {} took at least twice as long as their baseline.\n{}{}",
        compared, timings.size(), std::ranges::count(groups, 1), slow.empty() ? "" : "\n", slow);
    if (!failures.empty()) slow += "\nThese failed, and were not timed:\n\n" + failures;
    write_file(folder / timings_file, csv);
    write_file(folder / "bench.md",
               fmt::format("# Speed of broadcasting on {}\n\nDevice: {}. A case's baseline is the same op at the same "
                           "output size with no operand stretched.\n\n## Slow patterns\n\n{}\n## All cases\n\n{}",
                           code(target.text()), code(entry_in(description, "device")), slow, table));
    return slow;
}

DiffReport timings_diff(const TimingsByTarget& before, const TimingsByTarget& after) {
    const auto names_of = [](const TimingsByTarget& targets) {
        std::vector<TargetName> names;
        for (const auto& [name, timings] : targets) names.push_back(name);
        return names;
    };
    DiffReport report;
    std::string body;
    for (const auto& [name, timings] : after) {
        const auto partner = partner_of(name, names_of(before), names_of(after));
        if (partner)
            body += fmt::format("\n### {} to {}\n\n{}", code(partner->text()), code(name.text()),
                                changes_between(before.at(*partner), timings, report.worse));
    }
    if (body.empty()) throw InputError("nothing to compare: the two folders have no timings of the same device");
    for (const TargetName& old : names_of(before)) {
        const auto is_alike = [&](const auto& each) {
            return (each.first.engine == old.engine && each.first.device == old.device) ||
                   partner_of(each.first, names_of(before), names_of(after)) == old;
        };
        if (std::ranges::any_of(after, is_alike)) continue;
        report.worse = true;
        body += fmt::format("\n### {}\n\nIt was not timed again.\n", code(old.text()));
    }
    report.markdown =
        fmt::format("## Speed of broadcasting: {}\n{}",
                    report.worse ? "something got slower, or was not timed again" : "nothing got slower", body);
    return report;
}

}  // namespace bcast
