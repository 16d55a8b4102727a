#include "defects/inquiry.hpp"

#include <algorithm>
#include <numeric>
#include <set>

#include "defects/grouping.hpp"
#include "defects/portrait.hpp"
#include "defects/title.hpp"
#include "semantics/case_id.hpp"
#include "semantics/cause.hpp"
#include "support/hash.hpp"

namespace bcast {
namespace {

/// Of a larger run, the evidence takes a sample, in which rare kinds of failure are whole.
constexpr uint64_t most_evidence = 400'000;
constexpr uint64_t rare_kind = 2000;
constexpr size_t most_also_seen = 10;
constexpr Row no_row = UINT32_MAX;

/// A known defect is looked at anew once this share of its cases has changed.
constexpr double disturbing_share = 0.1;

class Inquiry {
public:
    Inquiry(const ResultTable& results, const Knowledge& known, const EngineAtHand& engine,
            const ResultsOfRows& read_rows)
        : results_(results),
          known_(known),
          read_rows_(read_rows),
          lab_(evidence_, engine.target, engine.options, engine.budgets),
          defects_(known.defects),
          defect_of_(known.accounted),
          reopened_(known.defects.size()),
          limit_(engine.why_absent) {}

    Explanation run() {
        reopen_disturbed();
        if (!open_failures().empty()) {
            gather_evidence();
            // A known defect that turns out wider than its condition is looked at anew, with all its cases.
            while (!explain_open_failures()) {
            }
            place_unsampled();
        }
        return conclude();
    }

private:
    Rows open_failures() const {
        Rows rows;
        for (Row row = 0; row < results_.size(); ++row) {
            if (defect_of_[row] == no_defect && is_failure(results_.status(row))) rows.push_back(row);
        }
        return rows;
    }

    void reopen(DefectNumber number) {
        reopened_[number] = true;
        std::replace(defect_of_.begin(), defect_of_.end(), number, no_defect);
    }

    void reopen_disturbed() {
        std::vector<double> kept(defects_.size());
        std::vector<double> lost(defects_.size());
        for (Row row = 0; row < results_.size(); ++row) {
            if (known_.recorded[row] != no_defect && !is_left_out(results_.status(row)))
                ++(known_.accounted[row] == known_.recorded[row] ? kept : lost)[known_.recorded[row]];
        }
        for (size_t i = 0; i < defects_.size(); ++i) {
            const Defect& defect = defects_[i];
            if (lost[i] == 0 || kept[i] == 0 || defect.found_now || !lab_.is_open()) continue;
            const auto verdict = defect.witness.empty() ? std::nullopt : lab_.confirm({defect.witness}).front();
            if (lost[i] > disturbing_share * (kept[i] + lost[i]) || (verdict && verdict->status != defect.status))
                reopen(static_cast<DefectNumber>(i));
        }
    }

    void gather_evidence() {
        const uint64_t one_in = (results_.size() + most_evidence - 1) / most_evidence;
        std::map<std::pair<uint32_t, const Op*>, uint64_t> seen;
        const CaseTable& cases = results_.cases();
        evidence_rows_.assign(results_.size(), no_row);
        for (Row row = 0; row < results_.size(); ++row) {
            const ResultTable::Kind& kind = results_.kind(row);
            const bool is_wanted =
                one_in == 1 || mix(0, row) % one_in == 0 ||
                (is_failure(kind.status) && seen[{results_.kind_number(row), &cases.op(row)}]++ < rare_kind);
            if (!is_wanted || is_left_out(kind.status)) continue;
            const Row added = evidence_.add(
                cases.as_run_shapes(row).empty() ? cases.id(row) : to_id(cases.case_at(row)), kind.status, kind.cause);
            // A case that two suites list may have fared differently in them.
            if (evidence_.kind(added).status != kind.status) continue;
            evidence_rows_[row] = added;
            if (added == result_rows_.size()) result_rows_.push_back(row);
        }
    }

    std::vector<Group> group_open_failures() {
        std::map<int, std::set<Row>> by_status;
        for (const Row row : open_failures()) {
            if (evidence_rows_[row] != no_row)
                by_status[place_in_reports(results_.status(row))].insert(evidence_rows_[row]);
        }
        std::vector<Group> groups;
        size_t statuses_left = by_status.size();
        for (const auto& [place, rows] : by_status) {
            lab_.allow(--statuses_left == 0 ? 1 : 0.5);
            for (Group& group : group_failures(evidence_, lab_, {rows.begin(), rows.end()}))
                groups.push_back(std::move(group));
        }
        return groups;
    }

    bool was_recorded(DefectNumber number) const { return std::ranges::contains(known_.recorded, number); }

    /// The known defect that a new one is, if any.
    DefectNumber namesake_of(const Defect& found, const Group& group) const {
        std::map<DefectNumber, size_t> votes;
        for (const Row row : group.failures) ++votes[known_.recorded[result_rows_[row]]];
        const Case witness = evidence_.case_at(group.witness);
        const std::string cause = cause_key(found.shown.cause);
        const bool says_why = kind_of_cause(cause) == CauseKind::message && cause_matters(found.status);
        DefectNumber best = no_defect;
        int best_likeness = 0;
        for (DefectNumber i = 0; i < static_cast<DefectNumber>(known_.defects.size()); ++i) {
            const Defect& known = known_.defects[i];
            if (known.status != found.status) continue;
            const bool admits = known.admits(found.status, cause);
            const bool had_most = 2 * votes[i] > group.failures.size();
            // An engine may word a message anew.
            const bool is_alive = std::ranges::contains(known_.accounted, i);
            const bool is_reworded = says_why && had_most && !is_alive;
            const bool is_near =
                known.tested && known.when.matches(witness, found.witness) && (is_alive || !was_recorded(i));
            const int likeness = admits && known.witness == found.witness      ? 4
                                 : (admits && had_most) || is_reworded         ? 3
                                 : admits && says_why && !known.causes.empty() ? 2
                                 : admits && is_near                           ? 1
                                                                               : 0;
            if (likeness > best_likeness) best = i, best_likeness = likeness;
        }
        return best;
    }

    bool is_outgrown(const Defect& known, const Group& group, DefectNumber number) const {
        const RowFlags held = evidence_.holds(known.when);
        const auto outside = std::ranges::count_if(group.failures, [&](Row row) { return !held[row]; });
        const auto accounted = std::ranges::count(known_.accounted, number);
        const bool is_admitted = known.admits(known.status, evidence_.kind(group.witness).cause);
        // Cases of another op call for another title, even where the condition holds.
        const bool has_other_op =
            !known.witness.starts_with(std::string(evidence_.case_at(group.witness).op->name) + "/");
        const auto strange = static_cast<double>(has_other_op ? std::ssize(group.failures) : outside);
        return !is_admitted || strange > disturbing_share * static_cast<double>(accounted + std::ssize(group.failures));
    }

    /// False if it must be done again.
    bool explain_open_failures() {
        std::vector<Group> groups = group_open_failures();
        std::ranges::stable_sort(
            groups, [](const Group& left, const Group& right) { return left.failures.size() > right.failures.size(); });
        std::vector<Defect> found = portray(groups, evidence_, lab_, [&](const Rows& rows) {
            Rows wanted;
            for (const Row row : rows) wanted.push_back(result_rows_[row]);
            const std::map<Row, Result> read = read_rows_(wanted);
            std::map<Row, Result> results;
            for (const Row row : rows) results[row] = read.at(result_rows_[row]);
            return results;
        });
        std::vector<DefectNumber> numbers;
        bool is_final = true;
        for (size_t i = 0; i < groups.size(); ++i) {
            const DefectNumber number = numbers.emplace_back(namesake_of(found[i], groups[i]));
            if (number == no_defect || reopened_[number] || !found[i].tested ||
                !is_outgrown(known_.defects[number], groups[i], number))
                continue;
            is_final = is_final && !std::ranges::contains(defect_of_, number);
            reopen(number);
        }
        if (!is_final) return false;
        std::vector<DefectNumber> by_evidence_row(result_rows_.size(), no_defect);
        for (size_t i = 0; i < groups.size(); ++i) {
            const DefectNumber number = adopt(std::move(found[i]), numbers[i]);
            for (const Row row : groups[i].failures) by_evidence_row[row] = number;
        }
        for (const Row row : open_failures()) {
            if (evidence_rows_[row] != no_row) defect_of_[row] = by_evidence_row[evidence_rows_[row]];
        }
        return true;
    }

    DefectNumber adopt(Defect found, DefectNumber namesake) {
        if (namesake != no_defect && !reopened_[namesake]) return namesake;
        if (namesake != no_defect && replaced_.insert(namesake).second) {
            found.id = defects_[namesake].id;
            found.link = defects_[namesake].link;
            found.revised = true;
            defects_[namesake] = std::move(found);
            return namesake;
        }
        if (defects_.size() + 1 >= no_defect) throw std::length_error("the failures come to more than 65,000 defects");
        const std::string stem = found.id;
        const auto is_taken = [&](const Defect& each) { return each.id == found.id; };
        for (int suffix = 2; std::ranges::any_of(defects_, is_taken); ++suffix)
            found.id = stem + "-" + std::to_string(suffix);
        defects_.push_back(std::move(found));
        return static_cast<DefectNumber>(defects_.size() - 1);
    }

    /// Failures that the evidence left out go to a defect whose condition they meet, else to one of their kind.
    void place_unsampled() {
        for (const Row row : open_failures()) {
            const ResultTable::Kind& kind = results_.kind(row);
            const Case item = results_.cases().case_at(row);
            const auto fit = [&](const Defect& each) {
                return each.status != kind.status              ? 0
                       : !each.admits(kind.status, kind.cause) ? 1
                       : each.when.matches(item, "")           ? 3
                                                               : 2;
            };
            int best = 0;
            for (DefectNumber i = 0; i < static_cast<DefectNumber>(defects_.size()) && best < 3; ++i) {
                if (const int each = fit(defects_[i]); each > best) defect_of_[row] = i, best = each;
            }
            if (best > 0) continue;
            Defect alone{"",
                         "",
                         kind.status,
                         {kind.cause},
                         results_.cases().id(row),
                         read_rows_({row}).at(row).outcome,
                         {},
                         rule_for_case(results_.cases().id(row)),
                         false};
            alone.id = id_for(alone);
            alone.title = title_for(alone, {item.op});
            alone.found_now = true;
            defect_of_[row] = adopt(std::move(alone), no_defect);
        }
    }

    /// The simplest of each kind of failure that only experiments met, and that no defect accounts for.
    std::vector<Result> also_seen() {
        std::map<uint32_t, Rows> by_kind;
        for (auto row = static_cast<Row>(result_rows_.size()); row < evidence_.size(); ++row) {
            const Evidence::Kind& kind = evidence_.kind(row);
            const auto is_its = [&](const Defect& each) { return each.admits(kind.status, kind.cause); };
            if (may_be_chance(kind.status) && std::ranges::none_of(defects_, is_its))
                by_kind[evidence_.kind_number(row)].push_back(row);
        }
        std::vector<std::string> ids;
        for (const auto& [kind, rows] : by_kind) {
            if (ids.size() < most_also_seen && evidence_.kinds()[kind].status != Status::timeout)
                ids.push_back(evidence_.id(simplest_of(evidence_, rows)));
        }
        std::vector<Result> seen;
        const auto verdicts = lab_.confirm(ids);
        for (size_t i = 0; i < ids.size(); ++i) {
            if (verdicts[i] && is_failure(verdicts[i]->status)) seen.push_back({ids[i], *verdicts[i], "", ""});
        }
        return seen;
    }

    Explanation conclude() {
        Explanation explanation{{{}, also_seen(), lab_.experiments(), limit_.empty() ? lab_.limit() : limit_},
                                std::move(defect_of_)};
        for (Defect& defect : defects_) defect.cases = 0;
        for (const DefectNumber number : explanation.defect_of) {
            if (number != no_defect) ++defects_[number].cases;
        }
        std::vector<DefectNumber> order(defects_.size());
        std::iota(order.begin(), order.end(), 0);
        std::erase_if(order, [&](DefectNumber number) { return defects_[number].cases == 0; });
        std::ranges::sort(order, [&](DefectNumber left, DefectNumber right) {
            return comes_before(defects_[left], defects_[right]);
        });
        std::vector<DefectNumber> places(defects_.size(), no_defect);
        for (const DefectNumber number : order) {
            places[number] = static_cast<DefectNumber>(explanation.list.defects.size());
            explanation.list.defects.push_back(std::move(defects_[number]));
        }
        for (DefectNumber& number : explanation.defect_of) number = number == no_defect ? no_defect : places[number];
        return explanation;
    }

    const ResultTable& results_;
    const Knowledge& known_;
    const ResultsOfRows& read_rows_;
    Evidence evidence_;
    Lab lab_;
    std::vector<Defect> defects_;  ///< The known ones first, at their own numbers.
    std::vector<DefectNumber> defect_of_;
    std::vector<bool> reopened_;
    std::set<DefectNumber> replaced_;
    std::string limit_;
    Rows evidence_rows_;  ///< For each row of the results.
    Rows result_rows_;    ///< For each row of the evidence that came from the results.
};

}  // namespace

Explanation explain_failures(const ResultTable& results, const Knowledge& known, const EngineAtHand& engine,
                             const ResultsOfRows& read_rows) {
    return Inquiry(results, known, engine, read_rows).run();
}

}  // namespace bcast
