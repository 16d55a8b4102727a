#include "defects/normalise.hpp"

#include <set>
#include <utility>

#include "defects/edits.hpp"
#include "defects/moves.hpp"
#include "semantics/case_id.hpp"
#include "semantics/cause.hpp"

namespace bcast {
namespace {

bool is_vague(const Evidence::Kind& kind) {
    return kind.cause.empty() || kind_of_cause(kind.cause) == CauseKind::unexplained;
}

/// A step may find a sharper cause, and never loses one.
bool may_step(const Evidence::Kind& from, const Evidence::Kind& to) {
    return may_be_same_defect(from, to) && (is_vague(from) || !is_vague(to));
}

Status status_unstretched(const Evidence& evidence, const Case& item) {
    const auto row = evidence.find(to_id(without_stretching(item)));
    return row ? evidence.kind(*row).status : Status::skipped;
}

}  // namespace

bool may_be_same_defect(const Evidence::Kind& one, const Evidence::Kind& other) {
    if (one.status != other.status) return false;
    if (one.cause == other.cause) return true;
    const bool of_precision =
        kind_of_cause(one.cause) == CauseKind::precision || kind_of_cause(other.cause) == CauseKind::precision;
    return one.status == Status::wrong_value && !of_precision && (is_vague(one) || is_vague(other));
}

struct Normaliser::Walk {
    Rows path;
    std::vector<Move> moves = {};
    size_t next = 0;
    size_t asked = 0;                   ///< The moves before it have had their experiment, if there was to be one.
    std::set<std::string> needed = {};  ///< The context without which the case passed.
    std::set<Row> slipped = {};
    std::vector<Case> controls = {};  ///< To be run before the next move is judged.
    bool ended = false;

    void stand_at_end(const Evidence& evidence) {
        moves = simpler_cases(evidence.case_at(path.back()));
        next = asked = 0;
        controls.clear();
    }
};

/// Whether the case and the next, without their stretching, have been run or asked for. Asks for them if not.
bool Normaliser::has_controls(Walk& walk, const Case& next) const {
    if (!std::exchange(walk.controls, {}).empty()) return true;
    for (Case control : {without_stretching(evidence_.case_at(walk.path.back())), without_stretching(next)}) {
        if (can_be_run(control) && !evidence_.find(to_id(control))) walk.controls.push_back(std::move(control));
    }
    return walk.controls.empty();
}

/// As far as it can go on the outcomes that are known.
void Normaliser::advance(Walk& walk) const {
    while (walk.next < walk.moves.size() && !witnesses_.contains(walk.path.back())) {
        const Move move = walk.moves[walk.next];
        const auto row = evidence_.find(to_id(move.item));
        if (!row && walk.next >= walk.asked) return;
        const Case from = evidence_.case_at(walk.path.back());
        const bool changes_op =
            row && move.item.op != from.op && may_step(evidence_.kind(walk.path.back()), evidence_.kind(*row));
        if (changes_op && !has_controls(walk, move.item)) return;
        ++walk.next;
        if (!row || walk.slipped.contains(*row)) continue;
        // If only one of two ops needs the stretching to fail, they fail for different reasons.
        if (changes_op && status_unstretched(evidence_, from) == Status::pass &&
            status_unstretched(evidence_, move.item) == evidence_.kind(*row).status)
            continue;
        if (evidence_.kind(*row).status == Status::pass && !move.context.empty()) walk.needed.insert(move.context);
        if (!may_step(evidence_.kind(walk.path.back()), evidence_.kind(*row))) continue;
        if (walk.needed.contains(move.context) && walk.path.size() > 1) {
            // The failure needed this before the last step, and now does not. That step led into another defect.
            walk.slipped.insert(walk.path.back());
            walk.path.pop_back();
        } else {
            walk.path.push_back(*row);
        }
        walk.stand_at_end(evidence_);
    }
    walk.ended = true;
}

void Normaliser::normalise(const Rows& failures) {
    // Where a process is slow to start, it is cheaper to try more moves at once than will be needed.
    const size_t moves_a_step = lab_.is_quick() ? 4 : 12;
    std::vector<Walk> walks;
    for (const Row row : failures) walks.emplace_back(Walk{{row}}).stand_at_end(evidence_);
    while (!walks.empty()) {
        std::vector<Case> wanted;
        for (Walk& walk : walks) {
            advance(walk);
            if (walk.ended) {
                const Row witness = witnesses_.try_emplace(walk.path.back(), walk.path.back()).first->second;
                for (const Row row : walk.path) witnesses_.emplace(row, witness);
                continue;
            }
            wanted.insert(wanted.end(), walk.controls.begin(), walk.controls.end());
            if (!walk.controls.empty()) continue;
            walk.asked = std::min(walk.moves.size(), walk.next + moves_a_step);
            for (size_t i = walk.next; i < walk.asked; ++i) wanted.push_back(walk.moves[i].item);
        }
        std::erase_if(walks, [](const Walk& walk) { return walk.ended; });
        lab_.run(wanted);
    }
}

}  // namespace bcast
