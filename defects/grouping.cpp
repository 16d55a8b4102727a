#include "defects/grouping.hpp"

#include <algorithm>
#include <set>

#include "defects/kinship.hpp"
#include "defects/moves.hpp"
#include "defects/normalise.hpp"
#include "defects/variations.hpp"
#include "semantics/case_id.hpp"
#include "semantics/cause.hpp"
#include "support/hash.hpp"
#include "support/parallel.hpp"

namespace bcast {
namespace {

struct Effort {
    int rounds;
    size_t seeds;  ///< Failures to normalise in a round.
    size_t fresh;  ///< Cases for each group in a round.
};
constexpr Effort on_quick_devices{4, 260, 160};
constexpr Effort on_slow_devices{2, 16, 24};

constexpr int most_merges = 4;
constexpr size_t most_parts = 24;
constexpr size_t most_listed_parts = 9;
constexpr size_t nobody = SIZE_MAX;

/// Failures that say why belong together by their message. The others do if they normalise to the same witness, or if
/// one condition explains both.
class Grouping {
public:
    Grouping(Evidence& evidence, Lab& lab, const Rows& failures)
        : evidence_(evidence),
          lab_(lab),
          normaliser_(evidence, lab),
          failures_(failures),
          status_(evidence.kind(failures.front()).status),
          first_experiment_(evidence.size()),
          effort_(lab.is_quick() ? on_quick_devices : on_slow_devices),
          // Such outcomes cost too much, or do not come again by themselves.
          experiments_(status_ != Status::timeout && lab.is_open()) {}

    std::vector<Group> run() {
        // A condition that was never tried on fresh cases excuses nothing, however much went into it.
        lab_.hold_back(0.3);
        for (int round = 0; round <= effort_.rounds && is_open(); ++round) {
            take(choose_seeds());
            learn_all();
            merge();
            if (round < effort_.rounds) try_fresh_cases(round);
        }
        take_stragglers();
        for (const auto& [row, owner] : owners()) {
            if (owner != nobody && is_to_explain(row)) groups_[owner].failures.push_back(row);
        }
        std::erase_if(groups_, [](const Group& group) { return group.failures.empty(); });
        cover_the_rest();
        lab_.release();
        check_on_fresh_cases();
        return std::move(groups_);
    }

private:
    bool is_open() const { return experiments_ && lab_.is_open(); }
    bool is_to_explain(Row row) const { return std::ranges::binary_search(failures_, row); }
    const Evidence::Kind& kind_of(const Group& group) const { return evidence_.kind(group.witness); }
    bool says_why(Row row) const { return is_telling(evidence_.kind(row)); }
    bool comes_in_parts() const { return !cause_matters(status_); }
    bool is_active(const Group& group) const {
        return std::ranges::any_of(group.owned, [&](Row row) { return is_to_explain(row); });
    }
    Evidence::Code op_of(Row row) const { return evidence_.code(0, row); }

    bool can_be_repeated(Row row) const {
        return status_ != Status::unstable || kind_of_cause(evidence_.kind(row).cause) == CauseKind::overrun;
    }

    /// The failures to explain, and those of this status that experiments have met since.
    Rows candidates() const {
        Rows rows = failures_;
        for (Row row = first_experiment_; row < evidence_.size(); ++row) {
            if (evidence_.kind(row).status == status_) rows.push_back(row);
        }
        return rows;
    }

    /// The group of each candidate, or nobody.
    std::map<Row, size_t> owners() const {
        std::map<Row, size_t> owner_of;
        std::vector<std::set<uint32_t>> kinds(groups_.size());
        for (size_t i = 0; i < groups_.size(); ++i) {
            for (const Row row : groups_[i].owned)
                owner_of.emplace(row, i), kinds[i].insert(evidence_.kind_number(row));
        }
        const auto claims = [&](size_t i, Row row) {
            const bool is_own_kind = kinds[i].contains(evidence_.kind_number(row));
            return says_why(row) ? is_own_kind
                                 : groups_[i].holds(row) &&
                                       (is_own_kind || may_be_same_defect(kind_of(groups_[i]), evidence_.kind(row)));
        };
        for (const Row row : candidates()) {
            size_t& owner = owner_of.try_emplace(row, nobody).first->second;
            const bool was_owned = owner != nobody;
            // A defect of the row's own op explains it better than one that it only overlaps, and a narrow one better
            // than a wide.
            const auto fit = [&](size_t i) {
                return std::pair(op_of(groups_[i].witness) != op_of(row), was_owned ? 0 : groups_[i].learned.covered);
            };
            for (size_t i = 0; i < groups_.size(); ++i) {
                if ((owner == nobody || fit(i) < fit(owner)) && claims(i, row)) owner = i;
            }
        }
        return owner_of;
    }

    /// Unexplained failures, spread over causes, ops, sources and keys. Those from the suites come first.
    Rows choose_seeds() const {
        std::map<std::pair<bool, std::string>, Rows> strata;
        for (const auto& [row, owner] : owners()) {
            if (owner != nobody || !can_be_repeated(row) || comes_in_parts() || (says_why(row) && !is_to_explain(row)))
                continue;
            const std::string stratum = says_why(row) ? "" : pattern_of(evidence_.case_at(row));
            strata[{!is_to_explain(row), evidence_.kind(row).cause + stratum.substr(0, stratum.find("then="))}]
                .push_back(row);
        }
        Rows seeds;
        for (const bool from_experiments : {false, true}) {
            std::vector<std::pair<uint64_t, Row>> drawn;
            for (const auto& [stratum, rows] : strata) {
                if (stratum.first != from_experiments) continue;
                drawn.emplace_back(says_why(rows[0]) ? 0 : hash_text(stratum.second) >> 8U,
                                   simplest_of(evidence_, rows));
                for (uint64_t turn = 1; turn < std::min<size_t>(rows.size(), says_why(rows[0]) ? 3 : 12); ++turn)
                    drawn.emplace_back((turn << 56U) + (hash_text(stratum.second) >> 8U),
                                       rows[mix(turn, rows.size()) % rows.size()]);
            }
            std::ranges::sort(drawn);
            for (size_t i = 0; i < drawn.size() && seeds.size() < effort_.seeds; ++i) seeds.push_back(drawn[i].second);
        }
        return seeds;
    }

    /// A witness whose values tell what went wrong is worth more than a smaller one, as long as it is small itself.
    bool shows_better(Row one, Row other) const {
        const auto merit = [&](Row row) {
            const Case item = evidence_.case_at(row);
            const bool is_small = element_count(item.output_shape().value_or(Shape())) <= 12;
            return std::pair(kind_of_cause(evidence_.kind(row).cause) == CauseKind::unexplained || !is_small,
                             complexity_of(item));
        };
        return (says_why(one) || may_be_same_defect(evidence_.kind(one), evidence_.kind(other))) &&
               merit(one) < merit(other);
    }

    Group& group_for(Row witness) {
        for (Group& group : groups_) {
            const bool has_it = std::ranges::any_of(group.owned, [&](Row row) {
                return row == witness ||
                       (says_why(witness) && evidence_.kind_number(row) == evidence_.kind_number(witness));
            });
            if (!has_it) continue;
            if (witness != group.witness && shows_better(witness, group.witness)) group.witness = witness;
            return group;
        }
        owned_.insert(witness);
        return groups_.emplace_back(Group{witness, {witness}});
    }

    /// Failures that no condition covers still belong where their witness does.
    void take_stragglers() {
        const Rows rows = stragglers();
        if (rows.empty() || !is_open()) return;
        take(spread(rows, 4 * effort_.seeds, 0));
        learn_all();
        merge();
        // Those that were not normalised follow their peers, if these agree.
        std::map<std::pair<Evidence::Code, uint32_t>, std::vector<size_t>> peers;
        const std::map<Row, size_t> owner_of = owners();
        for (const Row row : rows) {
            if (owned_.contains(row) && !groups_[owner_of.at(row)].holds(row))
                peers[{op_of(row), evidence_.kind_number(row)}].push_back(owner_of.at(row));
        }
        for (const Row row : stragglers()) {
            const std::vector<size_t>& theirs = peers[{op_of(row), evidence_.kind_number(row)}];
            if (theirs.size() < 5) continue;
            const auto is_usual = [&](size_t owner) {
                return 10 * std::ranges::count(theirs, owner) >= 9 * std::ssize(theirs);
            };
            const auto usual = std::find_if(theirs.begin(), theirs.begin() + 5, is_usual);
            if (usual != theirs.begin() + 5 && owned_.insert(row).second) groups_[*usual].owned.push_back(row);
        }
    }

    Rows stragglers() const {
        Rows rows;
        for (const auto& [row, owner] : owners()) {
            if (owner == nobody && is_to_explain(row) && can_be_repeated(row) && !comes_in_parts()) rows.push_back(row);
        }
        return rows;
    }

    void take(const Rows& seeds) {
        normaliser_.normalise(seeds);
        for (const auto& [row, witness] : normaliser_.witnesses()) {
            if (owned_.contains(row)) continue;
            Group& group = group_for(witness);
            if (owned_.insert(row).second) group.owned.push_back(row);
        }
        // One step from a witness shows at once what its defect does not depend on.
        std::vector<Case> cases;
        std::vector<size_t> askers;
        for (size_t i = 0; i < groups_.size(); ++i) {
            if (!is_active(groups_[i]) || !explored_.insert(groups_[i].witness).second) continue;
            std::vector<Variation> steps = one_step_from(evidence_.case_at(groups_[i].witness));
            steps.resize(std::min(steps.size(), 2 * effort_.fresh));
            for (Variation& step : steps) cases.push_back(std::move(step.item)), askers.push_back(i);
        }
        lab_.run(cases);
        for (size_t i = 0; i < cases.size(); ++i) {
            const auto row = evidence_.find(to_id(cases[i]));
            Group& group = groups_[askers[i]];
            const bool same_op = cases[i].op == evidence_.case_at(group.witness).op;
            if (row && same_op && evidence_.kind_number(*row) == evidence_.kind_number(group.witness) &&
                owned_.insert(*row).second)
                group.owned.push_back(*row);
        }
    }

    std::vector<Label> labels_for(const std::map<Row, size_t>& owner_of, std::initializer_list<size_t> chosen) const {
        std::vector<Label> by_kind;
        for (const Evidence::Kind& kind : evidence_.kinds()) by_kind.push_back(label_of_other(status_, kind.status));
        std::vector<Label> labels(evidence_.size());
        for (Row row = 0; row < labels.size(); ++row) labels[row] = by_kind[evidence_.kind_number(row)];
        for (const auto& [row, owner] : owner_of) {
            if (owner != nobody)
                labels[row] = std::ranges::contains(chosen, owner) ? Label::cover : Label::rather_avoid;
        }
        return labels;
    }

    void set_rule(Group& group, Learned learned) const {
        group.learned = std::move(learned);
        group.held = evidence_.holds(group.learned.rule);
    }

    void learn_all() {
        const std::map<Row, size_t> owner_of = owners();
        for_each_in_parallel(groups_.size(), [&](size_t i) {
            Group& group = groups_[i];
            std::vector<Label> labels = labels_for(owner_of, {i});
            labels[group.witness] = Label::cover;
            if (!group.held.empty()) {
                // A rule that the new cases bear out need not be sought again.
                const Learned again = rate(evidence_, labels, group.learned.rule);
                const bool stands = again.missed + again.wrongly_covered == 0 &&
                                    again.covered <= 2 * group.learned.covered && group.holds(group.witness);
                if (stands || !is_active(group)) return void(group.held = evidence_.holds(again.rule));
            }
            set_rule(group, learn_rule(evidence_, labels, group.witness, may_be_mirrored(evidence_, group)));
        });
    }

    /// A joint rule may explain further groups.
    void merge() {
        for (int round = 0; round < most_merges && merge_once(); ++round) learn_all();
    }

    bool merge_once() {
        std::ranges::stable_sort(
            groups_, [](const Group& left, const Group& right) { return left.owned.size() > right.owned.size(); });
        std::map<Row, size_t> owner_of = owners();
        bool merged = false;
        for (size_t first = 0; first < groups_.size(); ++first) {
            for (size_t second = 0; second < groups_.size() && !groups_[first].owned.empty(); ++second) {
                Group& one = groups_[first];
                Group& other = groups_[second];
                if (first == second || other.owned.empty() || !is_active(one)) continue;
                const auto joint = joint_rule(evidence_, one, other, first < second, [&] {
                    return learn_rule(evidence_, labels_for(owner_of, {first, second}), one.witness, true);
                });
                if (!joint) continue;
                one.owned.insert(one.owned.end(), other.owned.begin(), other.owned.end());
                other.owned.clear();
                for (auto& [row, owner] : owner_of) owner = owner == second ? first : owner;
                set_rule(one, *joint);
                if (one.holds(other.witness) && shows_better(other.witness, one.witness)) one.witness = other.witness;
                merged = true;
            }
        }
        std::erase_if(groups_, [](const Group& group) { return group.owned.empty(); });
        return merged;
    }

    void try_fresh_cases(uint64_t seed) {
        std::vector<Case> cases;
        for (const Group& group : groups_) {
            if (!is_active(group)) continue;
            for (Case& item : fresh_cases(evidence_, group, effort_.fresh, seed)) cases.push_back(std::move(item));
        }
        lab_.run(cases);
        for (Group& group : groups_) group.held = evidence_.holds(group.learned.rule);
    }

    /// Each conjunction becomes a group: what an engine lacks comes in such parts, and without experiments nothing
    /// shows which silent failures belong together.
    void cover(const Rows& rows) {
        const auto labels = [&] {
            std::map<Row, size_t> owner_of;
            for (const Row row : candidates()) {
                if (comes_in_parts() || std::ranges::binary_search(rows, row)) owner_of[row] = 0;
            }
            return labels_for(owner_of, {0});
        };
        if ((says_why(rows[0]) || !can_be_repeated(rows[0])) && !comes_in_parts()) {
            Group& group = groups_.emplace_back(Group{simplest_of(evidence_, rows), rows, {}, {}, rows});
            return set_rule(group, learn_rule(evidence_, labels(), group.witness, false));
        }
        std::vector<Group> parts = parts_of(learn_cover(evidence_, labels(), most_parts), rows);
        for (int round = 0; comes_in_parts() && round < effort_.rounds - 1 && is_open(); ++round) {
            std::vector<Case> cases;
            for (const Group& part : parts) {
                for (Variation& step : one_step_from(evidence_.case_at(part.witness))) {
                    if (round == 0 && (lab_.is_quick() || step.aspect == "op" || step.aspect == "type"))
                        cases.push_back(std::move(step.item));
                }
                for (Case& item : fresh_cases(evidence_, part, effort_.fresh / 2, round))
                    cases.push_back(std::move(item));
            }
            lab_.run(cases);
            parts = parts_of(learn_cover(evidence_, labels(), most_parts), rows);
        }
        join_smallest(parts);
        std::move(parts.begin(), parts.end(), std::back_inserter(groups_));
    }

    /// The last parts of a cover are odds and ends, which are worth one line together.
    void join_smallest(std::vector<Group>& parts) const {
        std::ranges::stable_sort(
            parts, [](const Group& left, const Group& right) { return left.failures.size() > right.failures.size(); });
        for (; parts.size() > most_listed_parts; parts.pop_back()) {
            Group& rest = parts[most_listed_parts - 1];
            Rule rule = rest.learned.rule;
            rule.alternatives.push_back(parts.back().learned.rule.alternatives.front());
            set_rule(rest, {std::move(rule)});
            rest.failures.insert(rest.failures.end(), parts.back().failures.begin(), parts.back().failures.end());
            rest.owned = rest.failures;
        }
    }

    std::vector<Group> parts_of(const Rule& cover, Rows rows) const {
        std::vector<Group> parts;
        for (const Conjunction& conditions : cover.alternatives) {
            Group part{};
            set_rule(part, {{{conditions}, false, true}});
            std::erase_if(rows, [&](Row row) { return part.holds(row) && (part.failures.push_back(row), true); });
            if (part.failures.empty()) continue;
            part.owned = part.failures;
            part.witness = simplest_of(evidence_, part.failures);
            parts.push_back(std::move(part));
        }
        if (rows.empty()) return parts;
        // What no condition sorts out still has its line.
        Group& rest = parts.emplace_back(Group{simplest_of(evidence_, rows), rows, {}, {}, rows});
        set_rule(rest, {rule_for_case(evidence_.id(rest.witness))});
        return parts;
    }

    void cover_the_rest() {
        for (Group& group : groups_) group.tested = true;
        std::set<Row> placed;
        for (const Group& group : groups_) placed.insert(group.failures.begin(), group.failures.end());
        std::map<uint32_t, Rows> rest;
        for (const Row row : failures_) {
            if (!placed.contains(row)) rest[comes_in_parts() ? 0 : evidence_.kind_number(row)].push_back(row);
        }
        const size_t first = groups_.size();
        for (const auto& [kind, rows] : rest) cover(rows);
        for (size_t i = first; comes_in_parts() && i < groups_.size(); ++i) groups_[i].tested = experiments_;
    }

    /// These cases are not learned from, so the figures are those of a condition on cases that it has not seen.
    void check_on_fresh_cases() {
        std::vector<std::vector<Case>> drawn;
        std::vector<Case> all;
        for (const Group& group : groups_) {
            drawn.push_back(group.tested ? fresh_cases(evidence_, group, effort_.fresh, 100) : std::vector<Case>());
        }
        // In turns, so that each has some if the budget ends.
        for (size_t turn = 0; turn < effort_.fresh; ++turn) {
            for (const std::vector<Case>& cases : drawn) {
                if (turn < cases.size()) all.push_back(cases[turn]);
            }
        }
        lab_.run(all);
        for (Group& group : groups_) group.held = evidence_.holds(group.learned.rule);
        const std::map<Row, size_t> owner_of = owners();
        for (size_t i = 0; i < groups_.size(); ++i) {
            Group& group = groups_[i];
            for (const Case& item : drawn[i]) {
                const auto row = evidence_.find(to_id(item));
                if (!row || is_left_out(evidence_.kind(*row).status)) continue;
                const bool fails = label_of_other(status_, evidence_.kind(*row).status) != Label::avoid;
                const auto owner = owner_of.find(*row);
                const bool is_own = owner != owner_of.end() && owner->second == i;
                const bool is_like_own = owner != owner_of.end() && owner->second == nobody &&
                                         evidence_.kind_number(*row) == evidence_.kind_number(group.witness);
                group.fresh.inside += group.holds(*row) ? 1 : 0;
                group.fresh.inside_failing += group.holds(*row) && fails ? 1 : 0;
                group.fresh.similar += (is_own || is_like_own) && !comes_in_parts() ? 1 : 0;
                group.fresh.similar_inside += is_own && group.holds(*row) && !comes_in_parts() ? 1 : 0;
                if (is_own && group.holds(*row)) group.owned.push_back(*row);
            }
            group.tested = group.tested && group.fresh.inside > 0;
        }
    }

    Evidence& evidence_;
    Lab& lab_;
    Normaliser normaliser_;
    const Rows& failures_;
    Status status_;
    Row first_experiment_;
    Effort effort_;
    bool experiments_;
    std::vector<Group> groups_;
    std::set<Row> owned_;
    std::set<Row> explored_;
};

}  // namespace

std::vector<Group> group_failures(Evidence& evidence, Lab& lab, const Rows& failures) {
    return Grouping(evidence, lab, failures).run();
}

}  // namespace bcast
