#include "gate/blessing.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "defects/title.hpp"
#include "generators/case_stream.hpp"
#include "support/hash.hpp"

namespace bcast {
namespace {

std::vector<std::string> comments_of(const Expectation& line) {
    std::vector<std::string> comments = line.lines_above;
    if (!line.comment.empty()) comments.push_back("# " + line.comment);
    return comments;
}

void add_new(std::vector<std::string>& lines, const std::vector<std::string>& more) {
    for (const std::string& line : more) {
        if (!std::ranges::contains(lines, line)) lines.push_back(line);
    }
}

class Blessing {
public:
    Blessing(const Baseline& baseline, const ToRecord& seen)
        : baseline_(baseline), seen_(seen), result_{baseline.expected, ""} {
        for (const Defect& defect : baseline.record.defects) generated_[defect.id] = defect;
    }

    Blessed run(const std::string& record_name) {
        baseline_.record.for_each([&](const std::string& id, const Recorded& recorded) {
            record_.set(id, entry_of(recorded.defect) != nullptr ? recorded : Recorded());
        });
        for (const Defect& defect : seen_.explanation.list.defects) take(defect);
        // Such a defect reads what happens to lie in memory, and a few runs catch only some of its cases at that.
        std::set<std::string> varying;
        for (const Row row : seen_.of_varying_cause) varying.insert(seen_.results.cases().id(row));
        // Several runs may have laid one case to different defects.
        for (Row row = 0; !varying.empty() && row < seen_.results.size(); ++row) {
            const DefectNumber number = seen_.explanation.defect_of[row];
            if (number != no_defect && varying.contains(seen_.results.cases().id(row)))
                of_varying_cause_.insert(number);
        }
        for (Row row = 0; row < seen_.results.size(); ++row) record(row);
        migrate_sections();
        drop_what_is_gone();
        std::vector<Entry>& entries = result_.expected.entries;
        std::ranges::stable_sort(entries, [](const Entry& left, const Entry& right) {
            return place_in_reports(left.defect.status) < place_in_reports(right.defect.status);
        });
        std::vector<Defect> defects;
        for (const Entry& entry : entries) {
            if (generated_.contains(entry.defect.id)) defects.push_back(generated_.at(entry.defect.id));
        }
        result_.expected.record = record_name;
        result_.record = record_.bytes(defects);
        return std::move(result_);
    }

private:
    Entry* entry_of(std::string_view id) {
        std::vector<Entry>& entries = result_.expected.entries;
        const auto found = std::ranges::find_if(entries, [&](const Entry& each) { return each.defect.id == id; });
        return id.empty() || found == entries.end() ? nullptr : &*found;
    }

    void take(Defect defect) {
        Entry* entry = entry_of(defect.id);
        if (entry != nullptr && (!defect.found_now || seen_.widens)) return;
        defect.cases = 0;
        defect.found_now = defect.revised = false;
        const Defect former = std::exchange(generated_[defect.id], defect);
        if (entry == nullptr) return result_.expected.entries.push_back({std::move(defect)});
        if (entry->defect.title != former.title) defect.title = entry->defect.title;
        defect.link = entry->defect.link;
        entry->defect = std::move(defect);
    }

    /// A line of format 1 that allows a failure which this machine does not show has no defect to go to.
    std::string defect_for_line(const Expectation& line, Row row) {
        const auto [known, added] = made_for_lines_.try_emplace(&line);
        if (!added) return known->second;
        Defect defect{"",
                      "",
                      static_cast<Status>(std::countr_zero(line.statuses)),
                      {},
                      seen_.results.cases().id(row),
                      {},
                      {},
                      line.rule,
                      false};
        defect.id = id_for(defect);
        defect.title = title_for(defect, {&seen_.results.cases().op(row)});
        if (entry_of(defect.id) == nullptr) take(defect);
        return known->second = defect.id;
    }

    void record(Row row) {
        if (seen_.seen[row] == 0) return;
        const std::string id = seen_.results.cases().id(row);
        const ResultTable::Kind& kind = seen_.results.kind(row);
        const Recorded* before = seen_.verdict.recorded[row];
        const Expectation* line = seen_.verdict.lines[row];
        const StatusSet allowed = seen_.verdict.allowed[row];
        // A few runs cannot show that an unstable case has settled.
        const bool keeps = !std::has_single_bit(allowed) || (seen_.widens && before != nullptr);
        Recorded now{static_cast<StatusSet>(keeps ? seen_.seen[row] | allowed : seen_.seen[row])};
        const bool is_steady = std::has_single_bit(now.statuses);
        if (before != nullptr && !before->defect.empty() && (seen_.widens || !is_steady)) {
            now.defect = before->defect;
        } else if (const DefectNumber number = seen_.explanation.defect_of[row]; number != no_defect) {
            now.defect = seen_.explanation.list.defects[number].id;
        }
        if (is_steady) {
            const bool is_as_before = before != nullptr && before->statuses == now.statuses;
            // Results of bcast 0.1 have no causes, and a cause that once varied may do so again.
            now.cause = is_as_before && (kind.cause.empty() || before->varies()) ? before->cause : kind.cause;
            const bool has_other_cause =
                keeps && deviation_of({kind.status, kind.cause}, allowed, seen_.verdict.expected_cause(row));
            if (has_other_cause || of_varying_cause_.contains(seen_.explanation.defect_of[row])) now.cause = any_cause;
            if (!cause_matters(kind.status)) now.cause.clear();
        } else if (now.defect.empty()) {
            // Another row of the same case has the failure, unless only format 1 knew of it.
            if (line == nullptr || std::has_single_bit(line->statuses)) return;
            now.defect = defect_for_line(*line, row);
        }
        result_.newly_recorded += before == nullptr && fresh_ids_.insert(hash_text(id)) ? 1 : 0;
        record_.set(id, now);
        if (line != nullptr && !now.defect.empty()) ++heirs_[line][now.defect];
        if (line != nullptr) ++heirs_[line][""];
    }

    void bequeath(const Expectation& line) {
        const auto& heirs = heirs_[&line];
        const auto fewer = [](const auto& left, const auto& right) {
            return std::pair(!left.first.empty(), left.second) < std::pair(!right.first.empty(), right.second);
        };
        Entry* heir = heirs.empty() ? nullptr : entry_of(std::ranges::max_element(heirs, fewer)->first);
        std::vector<std::string> comments = comments_of(line);
        if (heir == nullptr && !comments.empty())
            comments.insert(comments.begin(), "# Of the former rule '" + to_text(line.rule) + "':");
        add_new(heir != nullptr ? heir->comments : result_.expected.closing_lines, comments);
    }

    void migrate_sections() {
        for (const auto& [suite, section] : baseline_.expected.sections) {
            const bool is_whole = std::ranges::contains(seen_.whole_suites, suite);
            Section& kept = result_.expected.sections.at(suite);
            kept.expectations.clear();
            for (const Expectation& line : section.expectations) {
                if (is_whole || (!line.is_general() && heirs_.contains(&line))) {
                    bequeath(line);
                } else {
                    kept.expectations.push_back(line);
                }
            }
            if (!is_whole && !(kept.expectations.empty() && suite == loose_cases)) continue;
            add_new(result_.expected.closing_lines, section.lines_above);
            result_.expected.sections.erase(suite);
        }
    }

    /// An entry that someone wrote, and that never had a case, is theirs to delete.
    void drop_what_is_gone() {
        std::map<std::string, uint64_t> before = baseline_.record.counts();
        std::map<std::string, uint64_t> after = record_.counts();
        std::erase_if(result_.expected.entries, [&](const Entry& entry) {
            const auto is_same = [&](const Entry& each) { return each.defect.id == entry.defect.id; };
            const bool was_listed = std::ranges::any_of(baseline_.expected.entries, is_same);
            if (after[entry.defect.id] > 0 || (was_listed && before[entry.defect.id] == 0)) return false;
            add_new(result_.dropped_comments, entry.comments);
            if (!entry.defect.link.empty()) result_.dropped_comments.push_back(entry.defect.link);
            return true;
        });
    }

    const Baseline& baseline_;
    const ToRecord& seen_;
    Blessed result_;
    RecordWriter record_;
    HashSet fresh_ids_;
    std::set<DefectNumber> of_varying_cause_;
    std::map<std::string, Defect> generated_;
    std::map<const Expectation*, std::map<std::string, uint64_t>> heirs_;  ///< The defects that have a line's cases.
    std::map<const Expectation*, std::string> made_for_lines_;
};

}  // namespace

Blessed blessed(const Baseline& baseline, const ToRecord& results, const std::string& record_name) {
    return Blessing(baseline, results).run(record_name);
}

}  // namespace bcast
