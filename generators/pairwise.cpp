#include "generators/pairwise.hpp"

#include <algorithm>

#include "generators/block.hpp"
#include "generators/stretch.hpp"
#include "semantics/well_formed.hpp"
#include "support/dice.hpp"
#include "support/text.hpp"

namespace bcast {
namespace {

/// The first four make the shapes. `kind` is what rules then call the last operand, which depends on them all.
enum Dimension : uint8_t { output, stretch, side, ranks, kind, type, first_source, last_source, first_key };

constexpr size_t open = SIZE_MAX;

/// Shapes are drawn so often before a pair is given up.
constexpr int patience = 200;

/// Other shapes of the same ranks, for a net that runs again.
std::string later_shapes(const Case& item, const std::vector<Shape>& drawn) {
    std::vector<std::string> shapes;
    for (const Operand& operand : item.operands) {
        const Shape later = innermost_axes(drawn[shapes.size()], operand.shape.size());
        shapes.push_back(to_text(operand.source == Source::constant ? operand.shape : later));
    }
    return join(shapes, "_");
}

}  // namespace

Pairwise::Pairwise(const Block& block, const Op& op, size_t operands, std::vector<Type> types, uint64_t seed)
    : block_(&block),
      op_(&op),
      operands_(operands),
      types_(std::move(types)),
      seed_(seed),
      counts_{block.outputs.size(),    stretch_kinds().size(), 2, 2, operand_kinds.size(), types_.size(),
              block.any_source.size(), block.any_source.size()} {
    std::stable_partition(types_.begin(), types_.end(), [&](Type each) { return each == op.main_type(); });
    for (const auto& [name, values] : block.keys) counts_.push_back(values.size());
    uint64_t end = 0;
    for (size_t second = 1; second < counts_.size(); ++second) {
        for (size_t first = 0; first < second; ++first) {
            // A dimension with one value has it in every case.
            const bool is_needed = second == stretch || ((block.in_pairs || first == side) && second != kind &&
                                                         counts_[first] > 1 && counts_[second] > 1);
            end += is_needed && !types_.empty() ? counts_[first] * counts_[second] : 0;
            pairs_.push_back({first, second, end});
        }
    }
}

/// The plainest that has the chosen values. Some need a certain type, or a constant.
std::optional<Case> Pairwise::setup_for(const Choice& choice, uint64_t seed) const {
    Case item = make_case(*op_, types_[0], std::vector<Shape>(operands_));
    for (size_t key = 0; key < block_->keys.size(); ++key) {
        const auto& [name, values] = block_->keys[key];
        item.set_key(name, values[choice[first_key + key] == open ? 0 : choice[first_key + key]]);
    }
    const size_t main = &item.main_operand() - item.operands.data();
    for (size_t i = 0; i < operands_; ++i) item.operands[i].source = usual_source(*op_, i);
    Operand& last = item.operands.back();
    const bool may_vary = choice[last_source] == open && !block_->any_source.empty();
    if (may_vary && !op_->has_parameter && operands_ > 1 && seed % 2 == 0) last.source = Source::constant;
    if (choice[last_source] != open) last.set_origin(block_->any_source[choice[last_source]]);
    if (choice[first_source] != open) item.operands[main].set_origin(block_->any_source[choice[first_source]]);
    // The target shape of an Expand has no values.
    Operand& fixed = op_->form == Form::stretch || choice[last_source] != open ? item.operands[main] : last;
    if (item.has("constants") && item.count(Source::constant) < (op_->form == Form::stretch ? 2 : 1) &&
        (&fixed == &last || choice[first_source] == open))
        fixed.source = Source::constant;
    for (size_t each = 0; each < types_.size(); ++each) {
        if (choice[type] != open && choice[type] != each) continue;
        for (size_t i = 0; i < operands_; ++i) item.operands[i].type = op_->operand_type(types_[each], i);
        if (setup_flaw(item).empty()) return item;
    }
    return std::nullopt;
}

/// False if these shapes make no case.
bool Pairwise::set_shapes(Case& item, const Choice& choice, uint64_t seed) const {
    Dice dice(seed);
    const auto value_of = [&](Dimension dimension) {
        return choice[dimension] == open ? dice.below(counts_[dimension]) : choice[dimension];
    };
    const Shape& whole = block_->outputs[value_of(output)];
    const Stretching stretching{&stretch_kinds()[value_of(stretch)], value_of(side) == 1, value_of(ranks) == 1};
    std::vector<Shape> shapes = stretched_shapes(*op_, operands_, whole, stretching, dice.bits());
    for (size_t i = 0; i < operands_; ++i) item.operands[i].shape = std::move(shapes[i]);
    if (item.has("then")) {
        const Stretching other{&stretch_kinds()[dice.below(stretch_kinds().size())], dice.one_in(2), false};
        item.set_key("then", later_shapes(item, stretched_shapes(*op_, operands_, whole, other, dice.bits())));
    }
    if (!item.output_shape() || !shape_flaw(item).empty() || !why_undefined(item).empty()) return false;
    return choice[kind] == open || kind_of(item.operands.back(), Facts(item)) == operand_kinds[choice[kind]];
}

std::optional<Case> Pairwise::at(uint64_t index) const {
    const auto pair =
        std::partition_point(pairs_.begin(), pairs_.end(), [&](const Pair& each) { return each.end <= index; });
    const uint64_t within = index - (pair == pairs_.begin() ? 0 : pair[-1].end);
    Choice choice(counts_.size(), open);
    choice[pair->first] = within % counts_[pair->first];
    choice[pair->second] = within / counts_[pair->first];
    // Seeded by the pair alone, so that a further source or key leaves the other cases as they are.
    const uint64_t seed =
        mix(mix(mix(mix(seed_, pair->first), pair->second), choice[pair->first]), choice[pair->second]);
    std::optional<Case> item = setup_for(choice, seed);
    for (int attempt = 0; item && attempt < patience; ++attempt) {
        if (set_shapes(*item, choice, mix(seed, attempt))) return item;
    }
    return std::nullopt;
}

}  // namespace bcast
