#include "reports/defect_text.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "reports/markdown.hpp"
#include "semantics/cause.hpp"
#include "support/text.hpp"

namespace bcast {
namespace {

std::string trust_in(const Defect& defect) {
    const FreshCheck& fresh = defect.fresh;
    if (!defect.tested) return " This is untested: it only fits the results.";
    if (fresh.inside == 0) return {};
    return fmt::format(" Of {} that meet this, {} fail.", counted(fresh.inside, "fresh case"),
                       fresh.inside_failing == fresh.inside ? "all" : grouped(fresh.inside_failing)) +
           (fresh.similar_inside == fresh.similar ? ""
                                                  : fmt::format(" It misses {} of {} fresh failures of this kind.",
                                                                fresh.similar - fresh.similar_inside, fresh.similar));
}

}  // namespace

std::string result_in_words(Status status) {
    return capitalised(info(status).words) + (is_silently_wrong(status) ? ", silently" : "");
}

std::string defect_counts(const DefectList& list) {
    const auto count = [&](auto test) {
        return static_cast<uint64_t>(
            std::ranges::count_if(list.defects, [&](const Defect& each) { return test(each.status); }));
    };
    const uint64_t missing = count(is_missing_feature);
    const uint64_t silent = count(is_silently_wrong);
    return counted(list.defects.size() - missing, "defect") + (silent > 0 ? fmt::format(" ({} silent)", silent) : "") +
           (missing > 0 ? " and " + counted(missing, "missing feature") : "");
}

std::string defect_items(const Defect& defect) {
    std::string text = fmt::format("- When: {}.{}\n", code(to_text(defect.when)), trust_in(defect));
    if (!defect.witness.empty())
        text += fmt::format("- Fails: {}{}\n", code(defect.witness),
                            defect.shown.detail.empty() ? "" : ": " + code(defect.shown.detail));
    if (kind_of_cause(defect.shown.cause) == CauseKind::strides)
        text += fmt::format("- Strides: {}\n", code(particulars_of(defect.shown.cause)));
    for (const Twin& twin : defect.twins)
        text += fmt::format("- Works: {}, {}\n", code(twin.id), plain(twin.difference));
    return text;
}

std::string_view word_for(DefectChange::Kind kind) {
    constexpr std::array<std::string_view, 6> words{"new", "wider", "changed", "narrower", "fixed", "replaced"};
    return words[static_cast<size_t>(kind)];
}

std::string change_extent(const DefectChange& change) {
    const bool gained = change.kind <= DefectChange::Kind::wider;
    if (change.kind == DefectChange::Kind::changed)
        return counted(change.cases, "case") +
               (is_silently_wrong(change.defect.status) ? ", for another cause" : ", with another message");
    if (change.others.size() == 1 && change.others.contains(Status::skipped))
        return counted(change.cases, "case") + (change.kind == DefectChange::Kind::added ? "" : ", never recorded");
    std::vector<std::string> parts;
    for (const auto& [status, count] : change.others) {
        const std::string word = status == Status::skipped ? "not recorded"
                                 : status == change.defect.status
                                     ? fmt::format("{} for another cause", info(status).name)
                                     : std::string(info(status).name);
        parts.insert(status == Status::pass ? parts.begin() : parts.end(),
                     change.others.size() == 1 ? word : fmt::format("{} {}", grouped(count), word));
    }
    return fmt::format("{}, {} {}", counted(change.cases, "case"), gained ? "before:" : "now:", join(parts, ", "));
}

std::string change_counts(const Changes& changes) {
    std::map<DefectChange::Kind, size_t> counts;
    for (const DefectChange& change : changes.defects) ++counts[change.kind];
    std::vector<std::string> parts;
    parts.reserve(counts.size());
    for (const auto& [kind, count] : counts) parts.push_back(fmt::format("{} {}", count, word_for(kind)));
    return join(parts, ", ");
}

std::string change_lines(const Changes& changes, size_t most) {
    std::string text;
    size_t left_out = 0;
    for (const DefectChange& change : changes.defects) {
        const bool is_new_and_silent =
            change.kind <= DefectChange::Kind::changed && is_silently_wrong(change.defect.status);
        if (static_cast<size_t>(&change - changes.defects.data()) >= most && !is_new_and_silent) {
            ++left_out;
            continue;
        }
        text += fmt::format("  {:8}  {}: {} ({})\n", word_for(change.kind), change.defect.id,
                            one_line(change.defect.title, 200), change_extent(change));
    }
    return left_out == 0 ? text : text + fmt::format("  and {} more\n", left_out);
}

}  // namespace bcast
