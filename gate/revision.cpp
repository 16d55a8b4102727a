#include "gate/revision.hpp"

#include <algorithm>
#include <bit>
#include <set>

#include "gate/gate.hpp"
#include "rules/cover.hpp"

namespace bcast {
namespace {

/// A rule that is wrong for no more cases than this is kept, with those cases listed before it.
constexpr size_t most_exceptions = 5;

// A set of statuses serves as its own group number, but for a plain pass, which needs no rule.
uint16_t group_of(StatusSet statuses) {
    return statuses == only(Status::pass) ? 0 : statuses;
}
StatusSet statuses_of(uint16_t group) {
    return group == 0 ? only(Status::pass) : group;
}

class Revision {
public:
    Revision(const CaseTable& suite, const std::vector<Expectation>& old, const std::vector<StatusSet>& observed)
        : suite_(suite), old_(old), firsts_(first_matches(suite, old)), groups_(suite.size()), kept_(old.size()) {
        for (Row row = 0; row < suite.size(); ++row) {
            const StatusSet before = firsts_[row] < old.size() ? old[firsts_[row]].statuses : only(Status::pass);
            const StatusSet after = revised_outcomes(before, observed[row]);
            groups_[row] = group_of(after);
            changed_ += after != before ? 1 : 0;
            known_ += firsts_[row] < old.size() ? 1 : 0;
        }
    }

    std::vector<Expectation> run() {
        // After a large change, patches on the old rules would be longer than new rules.
        if (changed_ <= std::max(known_ / 10, most_exceptions)) keep_what_holds();
        add(decision_list(suite_, groups_));
        carry_comments();
        return std::move(revised_);
    }

private:
    void add(std::vector<Covering> cover) {
        for (Covering& covering : cover) {
            revised_.push_back({statuses_of(covering.group), std::move(covering.rule)});
            fresh_.emplace_back(revised_.size() - 1, std::move(covering.rows));
        }
    }

    void decide(const Rows& rows) {
        for (const Row row : rows) groups_[row] = any_group;
    }

    void keep_what_holds() {
        std::vector<Rows> decided_before(old_.size() + 1);
        for (Row row = 0; row < suite_.size(); ++row) decided_before[firsts_[row]].push_back(row);
        for (size_t i = 0; i < old_.size(); ++i) {
            const bool by_id = old_[i].rule.single_case() != nullptr;
            // Ids are mined again, in case a rule now covers them.
            if (by_id && !old_[i].has_comments() && changed_ > 0) continue;
            Rows agreeing;
            Rows exceptions;
            for (const Row row : by_id ? decided_before[i] : suite_.select(old_[i].rule)) {
                if (groups_[row] != any_group)
                    (groups_[row] == group_of(old_[i].statuses) ? agreeing : exceptions).push_back(row);
            }
            if (exceptions.size() > most_exceptions || exceptions.size() >= agreeing.size()) {
                if (!agreeing.empty()) add(decision_list(suite_, groups_, &agreeing));
                continue;
            }
            for (const Row row : exceptions)
                revised_.push_back({statuses_of(groups_[row]), rule_for_case(suite_.id(row))});
            revised_.push_back(old_[i]);
            kept_[i] = true;
            decide(agreeing);
            decide(exceptions);
        }
    }

    /// A comment goes to the first new rule that takes over some of its rule's cases.
    void carry_comments() {
        for (const auto& [position, rows] : fresh_) {
            Expectation& heir = revised_[position];
            for (const Row row : rows) {
                const uint32_t former = firsts_[row];
                if (former == old_.size() || kept_[former]) continue;
                kept_[former] = true;
                const Expectation& from = old_[former];
                if (!from.comment.empty() && heir.comment != from.comment)
                    heir.comment += (heir.comment.empty() ? "" : "; ") + from.comment;
                heir.lines_above.insert(heir.lines_above.end(), from.lines_above.begin(), from.lines_above.end());
            }
        }
    }

    const CaseTable& suite_;
    const std::vector<Expectation>& old_;
    std::vector<uint32_t> firsts_;
    Groups groups_;
    std::vector<bool> kept_;
    size_t changed_ = 0;
    size_t known_ = 0;
    std::vector<Expectation> revised_;
    std::vector<std::pair<size_t, Rows>> fresh_;
};

}  // namespace

StatusSet revised_outcomes(StatusSet before, StatusSet observed) {
    if (observed == not_observed) return before;
    // A few runs cannot show that an unstable case has settled.
    return std::has_single_bit(before) ? observed : before | observed;
}

std::vector<Expectation> revise(const CaseTable& suite, const std::vector<Expectation>& old,
                                const std::vector<StatusSet>& observed) {
    return Revision(suite, old, observed).run();
}

}  // namespace bcast
