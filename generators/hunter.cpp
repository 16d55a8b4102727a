#include "generators/hunter.hpp"

#include <algorithm>
#include <array>

#include "generators/stretch.hpp"
#include "semantics/case_id.hpp"
#include "semantics/cause.hpp"
#include "semantics/well_formed.hpp"
#include "support/error.hpp"

namespace bcast {
namespace {

constexpr int64_t usual_elements = 1 << 11;
/// Past the sizes at which engines start threads.
constexpr int64_t most_elements = 1 << 18;
/// An engine that aligns two shapes wrongly multiplies their extents, and that must fit in memory.
constexpr int64_t longest_extent = 1024;
constexpr int tries = 8;
/// Past so many, its variations would only find the same defect again.
constexpr int draws_a_lead = 400;

// Models are mostly made of the first four.
const Op& any_op(Dice& dice) {
    const auto ops = op_table();
    return dice.one_in(2) ? ops[dice.below(4)] : ops[dice.below(ops.size())];
}

Shape any_output(Dice& dice) {
    constexpr std::array<size_t, 16> ranks{0, 1, 2, 2, 2, 3, 3, 3, 4, 4, 4, 4, 4, 4, 5, 6};
    constexpr std::array<int64_t, 24> extents{1, 1, 1, 2, 2, 2, 2, 3,  3,  3,  4,  4,
                                              4, 5, 6, 7, 8, 8, 9, 16, 17, 32, 33, 64};
    const bool is_large = dice.one_in(200);
    const int64_t common = dice.one_in(4) ? 2 + static_cast<int64_t>(dice.below(3)) : 0;
    Shape shape(dice.any_of(ranks));
    for (int64_t& extent : shape) extent = common > 0 ? common : dice.any_of(extents);
    if (shape.size() > 2 && dice.one_in(3)) shape[0] = 1;
    while (element_count(shape) > usual_elements) shape[dice.below(shape.size())] = 2;
    while (is_large && shape.size() > 1 && element_count(shape) * 4 < most_elements) {
        int64_t& extent = shape[dice.below(shape.size())];
        if (extent < longest_extent / 2) extent = extent * 2 + static_cast<int64_t>(dice.below(2));
    }
    return shape;
}

Origin any_origin(Dice& dice) {
    const auto sources = source_table();
    const auto any_node = [&] {
        constexpr auto first = static_cast<size_t>(Source::conv);
        return dice.one_in(4) ? Source::conv : sources[first + dice.below(sources.size() - first)].source;
    };
    if (dice.one_in(4)) return {sources[dice.below(3)].source};
    Origin chain{any_node()};
    while (chain.size() < longest_chain && dice.one_in(2)) chain.push_back(any_node());
    return chain;
}

/// One dimension other than the shapes gets another value, if that goes with the rest.
void vary_setup(Case& item, Dice& dice) {
    constexpr std::array<std::string_view, 13> keys{"after",  "after",     "after",     "after",    "axes",
                                                    "beyond", "constants", "constants", "declared", "opt",
                                                    "quant",  "runs",      "special"};
    Case changed = item;
    const size_t what = dice.below(8);
    if (what == 0) {
        const Type type = dice.any_of(type_table).type;
        for (size_t i = 0; i < changed.operands.size(); ++i) changed.operands[i].type = item.op->operand_type(type, i);
    } else if (what < 5) {
        changed.operands[dice.below(item.operands.size())].set_origin(any_origin(dice));
    } else {
        const KeyInfo& key = require_named(key_table(), "key", dice.any_of(keys));
        changed.set_key(
            key.name, key.values[dice.below(std::min<size_t>(key.values.size(), key.name == "after" ? SIZE_MAX : 4))]);
    }
    if (setup_flaw(changed).empty()) item = std::move(changed);
}

/// False if no draw fits.
bool draw_shapes(Case& item, Dice& dice) {
    for (int attempt = 0; attempt < tries; ++attempt) {
        const Shape output = any_output(dice);
        const Stretching stretching{&stretch_kinds()[dice.below(stretch_kinds().size())], dice.one_in(3),
                                    dice.one_in(2)};
        const std::vector<Shape> shapes =
            stretched_shapes(*item.op, item.operands.size(), output, stretching, dice.bits());
        for (size_t i = 0; i < shapes.size(); ++i) item.operands[i].shape = shapes[i];
        item.set_key("threads", element_count(output) > usual_elements && !dice.one_in(4) ? "4" : "1");
        if (item.output_shape() && flaw_of(item).empty() && why_undefined(item).empty() &&
            total_bytes(item) < 32 * most_elements)
            return true;
    }
    return false;
}

uint64_t op_and_type(const Case& item) {
    return mix(position_of(*item.op), static_cast<uint64_t>(item.type()));
}

}  // namespace

std::optional<Case> any_case(Dice& dice) {
    const Op& op = any_op(dice);
    const size_t count =
        op.min_operands() + dice.below(std::min<size_t>(op.most_operands(), 4) - op.min_operands() + 1);
    Case item = make_case(op, op.main_type(), std::vector<Shape>(count));
    for (size_t i = 0; i < count; ++i)
        item.operands[i].source = i > 0 && dice.one_in(2) ? Source::constant : usual_source(op, i);
    for (size_t changes = 1 + dice.below(5); changes > 0; --changes) vary_setup(item, dice);
    return draw_shapes(item, dice) ? std::optional(item) : std::nullopt;
}

std::optional<Case> Hunter::next() {
    if (leads_.empty() || dice_.one_in(2)) return any_case(dice_);
    Lead& lead = leads_[dice_.below(leads_.size())];
    Case item = lead.item;
    if (--lead.draws_left == 0) std::swap(lead, leads_.back()), leads_.pop_back();
    const bool keeps_shapes = dice_.one_in(2);
    if (keeps_shapes || dice_.one_in(2)) vary_setup(item, dice_);
    const bool is_case =
        keeps_shapes ? flaw_of(item).empty() && why_undefined(item).empty() && total_bytes(item) < 32 * most_elements
                     : draw_shapes(item, dice_);
    return is_case ? std::optional(item) : std::nullopt;
}

std::vector<Case> Hunter::draw(size_t count) {
    std::vector<Case> cases;
    while (cases.size() < count) {
        std::optional<Case> item = next();
        if (!item || (lacking_.contains(op_and_type(*item)) && !dice_.one_in(16))) continue;
        const std::string id = to_id(*item);
        if (given_.insert(hash_text(id)) && !is_spent_(*item, id)) cases.push_back(std::move(*item));
    }
    std::ranges::stable_sort(cases, [](const Case& left, const Case& right) { return left.op < right.op; });
    return cases;
}

void Hunter::learn(const Result& result) {
    const Outcome& outcome = result.outcome;
    const Case item = parse_case(result.id);
    if (outcome.status == Status::unsupported) lacking_.insert(op_and_type(item));
    if (!is_checked(outcome.status)) return;
    lacking_.erase(op_and_type(item));
    uint64_t sign =
        mix(mix(hash_text(outcome.kernel), hash_text(cause_key(outcome.cause))), static_cast<uint64_t>(outcome.status));
    // A message says where it comes from, and a wrong answer does not.
    if (may_be_chance(outcome.status)) sign = mix(sign, op_and_type(item));
    if (shown_.insert(sign)) leads_.push_back({item, draws_a_lead});
}

}  // namespace bcast
