#include "defects/kinship.hpp"

#include <algorithm>

#include "defects/edits.hpp"
#include "defects/normalise.hpp"
#include "defects/variations.hpp"
#include "semantics/case_id.hpp"
#include "semantics/cause.hpp"

namespace bcast {
namespace {

double share_held(const RowFlags& held, const Rows& rows) {
    const auto count = std::ranges::count_if(rows, [&](Row row) { return row < held.size() && held[row]; });
    return static_cast<double>(count) / static_cast<double>(rows.size());
}

bool is_of_many(const Case& item) {
    return item.op->min_operands() == 1 && item.operands.size() > 2;
}

bool are_mirror_images(const Case& one, const Case& other) {
    return one.operands.size() >= 2 && to_id(with_first_two_swapped(one)) == to_id(other);
}

/// A group with what is asked of it often.
struct Side {
    Side(const Evidence& evidence, const Group& its)
        : group(its),
          kind(evidence.kind(its.witness)),
          cause(kind_of_cause(kind.cause)),
          witness(evidence.case_at(its.witness)) {}

    const Group& group;
    const Evidence::Kind& kind;
    CauseKind cause;
    Case witness;

    /// A small error in a large integer looks like lost precision, but is not if small integers fail too.
    bool is_of_precision() const {
        return cause == CauseKind::precision && !(witness.has("beyond") && covers(without_key(witness, "beyond")));
    }

    /// One wrong index can look like any of these, as the shapes vary.
    bool is_of_indexing() const {
        return cause == CauseKind::elements || cause == CauseKind::left_out || cause == CauseKind::unexplained;
    }

    bool is_of_arithmetic() const {
        return !is_float(witness.type()) &&
               (cause == CauseKind::offset || cause == CauseKind::scaled || cause == CauseKind::unexplained ||
                (cause == CauseKind::precision && !is_of_precision()));
    }

    bool has_code_of_its_own() const {
        const auto is_computed = [](const Operand& each) { return is_neighbour(each.source); };
        return witness.op->has_parameter || is_of_many(witness) || std::ranges::any_of(witness.operands, is_computed);
    }

    bool covers(const Case& item) const { return can_be_run(item) && group.learned.rule.matches(item, ""); }

    /// Whether the defect needs more than an op and a type.
    bool needs_a_pattern() const {
        Case plain = without_stretching(witness);
        plain.keys.clear();
        for (size_t i = 0; i < plain.operands.size(); ++i) plain.operands[i].source = usual_source(*plain.op, i);
        return !covers(plain);
    }
};

/// Each would cover the other's witness, if that had its op.
bool differ_in_op_alone(const Side& one, const Side& other) {
    return one.witness.op != other.witness.op && one.needs_a_pattern() && other.needs_a_pattern() &&
           one.covers(with_op(other.witness, *one.witness.op)) && other.covers(with_op(one.witness, *other.witness.op));
}

/// Whether a witness lies just outside a rule: with one extent larger, and stretched as before, it is inside.
bool borders_on(const Side& one, const Case& witness) {
    for (size_t depth = 0; depth < rank_of(witness); ++depth) {
        const int64_t extent = widest_at(witness, depth);
        if (extent > 1 && one.covers(with_extents(witness, depth, extent, extent + 1))) return true;
    }
    return false;
}

bool are_of_one_family(Type one, Type other) {
    return is_float(one) ? one == other : !is_float(other) && has_sign(one) == has_sign(other);
}

/// Whether two witnesses need the same op, keys and neighbours, and not only a plain Add.
bool have_one_setting(const Case& one, const Case& other) {
    const auto setting = [](const Case& item) {
        Case bare = without_key(without_key(item, "beyond"), "then");
        if (is_of_many(bare)) {
            bare.operands.resize(3);
            bare.op = &op_named("sum");
        }
        // What lies between a node and the op may only keep a fusion from matching, as another op would.
        for (Operand& operand : bare.operands) operand.set_origin({operand.origin().front()});
        if (bare.count(Source::conv) == 2 && bare.operands.size() == 2) bare.op = &op_named("add");
        return std::pair(pattern_of(with_type(bare, item.op->main_type())), item.has("then"));
    };
    const bool is_plain = one.op->name == "add" && one.count(Source::input) == 2 && one.keys.empty();
    return !(is_plain && one.type() == Type::f32) && are_of_one_family(one.type(), other.type()) &&
           setting(one) == setting(other);
}

uint64_t passes_among(const Evidence& evidence, const RowFlags& held) {
    uint64_t count = 0;
    for (Row row = 0; row < held.size(); ++row) count += held[row] && evidence.kind(row).status == Status::pass ? 1 : 0;
    return count;
}

/// Whether a condition of one rule does nothing but keep the other group out.
bool is_fenced_off(const Evidence& evidence, const Side& one, const Side& other) {
    const Rule& rule = one.group.learned.rule;
    for (size_t i = 0; rule.alternatives.size() == 1 && i < rule.alternatives[0].size(); ++i) {
        Rule wider = rule;
        wider.alternatives[0].erase(wider.alternatives[0].begin() + static_cast<ptrdiff_t>(i));
        if (!wider.matches(other.witness, "")) continue;
        const RowFlags held = evidence.holds(wider);
        if (share_held(held, other.group.owned) >= 0.85 &&
            passes_among(evidence, held) <=
                passes_among(evidence, one.group.held) + passes_among(evidence, other.group.held))
            return true;
    }
    return false;
}

/// Whether one rule does about as well as the two, and is not much longer than either.
bool is_as_good(const Evidence& evidence, const Learned& joint, const Group& one, const Group& other, bool are_alike) {
    const uint64_t errors_apart =
        one.learned.missed + one.learned.wrongly_covered + other.learned.missed + other.learned.wrongly_covered;
    const auto [shorter, longer] =
        std::minmax({one.learned.rule.condition_count(), other.learned.rule.condition_count()});
    const RowFlags held = evidence.holds(joint.rule);
    return joint.rule.condition_count() <= longer + (are_alike ? shorter - 1 : 1) &&
           joint.missed + joint.wrongly_covered <= errors_apart + joint.covered / (are_alike ? 10 : 25) &&
           std::min(share_held(held, one.owned), share_held(held, other.owned)) >= 0.85;
}

/// Whether two groups in one setting are one defect, however ill a rule fits both.
bool setting_is_enough(const Side& one, const Side& other) {
    // Whether a mistake in integer arithmetic shows depends on the values, so its conditions are ragged.
    if (one.is_of_arithmetic() && other.is_of_arithmetic()) return true;
    // Whether a deleted node loses an axis or only an extent depends on the shapes alone.
    if (one.kind.status == Status::wrong_shape && one.witness.has("constants")) return true;
    // The code for one fusion, for many operands or for an op with a parameter is seldom wrong in the same way twice.
    return one.kind.cause == other.kind.cause && one.has_code_of_its_own();
}

}  // namespace

bool is_telling(const Evidence::Kind& kind) {
    return kind_of_cause(kind.cause) == CauseKind::message || kind_of_cause(kind.cause) == CauseKind::type;
}

std::optional<Learned> joint_rule(const Evidence& evidence, const Group& first, const Group& second, bool may_learn,
                                  const std::function<Learned()>& learn_joint) {
    const Side one(evidence, first);
    const Side other(evidence, second);
    if (is_telling(one.kind) != is_telling(other.kind)) return std::nullopt;
    const double explains = share_held(first.held, second.owned);
    const double is_explained = share_held(second.held, first.owned);
    const auto if_as_good = [&](bool are_alike) {
        const Learned joint = learn_joint();
        return is_as_good(evidence, joint, first, second, are_alike) ? std::optional(joint) : std::nullopt;
    };
    if (is_telling(one.kind)) {
        if (explains >= 0.9 && is_explained >= 0.6) return first.learned;
        if (!are_mirror_images(one.witness, other.witness)) return std::nullopt;
        if (explains >= 0.85) return first.learned;
        return may_learn ? if_as_good(true) : std::nullopt;
    }
    if (std::min(explains, is_explained) >= 0.9) return first.learned;
    // Lost precision always shows as that, and must not hide a wrong index.
    if (one.is_of_precision() && !other.is_of_precision()) return std::nullopt;
    const bool causes_agree =
        may_be_same_defect(one.kind, other.kind) || (one.is_of_indexing() && other.is_of_indexing());
    // On a few elements, any mistake can look like another.
    const bool is_much_smaller = second.learned.covered * 5 <= first.learned.covered;
    const bool may_be_chance =
        is_much_smaller || (is_explained >= 0.6 && one.is_of_precision() == other.is_of_precision());
    if (explains >= 0.85 && (causes_agree || may_be_chance)) return first.learned;
    if (!may_learn) return std::nullopt;
    if (causes_agree && is_much_smaller && !one.covers(other.witness) && borders_on(one, other.witness))
        return learn_joint();
    const bool same_setting = have_one_setting(one.witness, other.witness);
    // A bool says too little to tell in what type it was computed.
    const bool may_be_of_its_type = one.is_of_precision() ? are_of_one_family(one.witness.type(), other.witness.type())
                                                          : same_setting && may_be_chance;
    if (other.is_of_precision() && other.witness.op->form == Form::comparison && may_be_of_its_type)
        return learn_joint();
    if (one.is_of_precision() != other.is_of_precision()) return std::nullopt;
    if (same_setting && setting_is_enough(one, other)) return learn_joint();
    if (differ_in_op_alone(one, other) || (same_setting && one.kind.cause == other.kind.cause)) return if_as_good(true);
    return causes_agree && (std::max(explains, is_explained) >= 0.2 || is_fenced_off(evidence, one, other))
               ? if_as_good(false)
               : std::nullopt;
}

}  // namespace bcast
