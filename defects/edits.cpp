#include "defects/edits.hpp"

#include <algorithm>

#include "semantics/well_formed.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace bcast {
namespace {

/// Applies a change of shapes to those that `then` names too.
template <class Change>
Case with_both_shapes(Case item, Change change) {
    if (item.has("then")) {
        Case later = with_later_shapes(item);
        change(later);
        std::vector<std::string> shapes;
        for (const Operand& operand : later.operands) shapes.push_back(to_text(operand.shape));
        item.set_key("then", join(shapes, "_"));
    }
    change(item);
    return item;
}

int64_t* extent_at(Operand& operand, size_t depth) {
    return depth < operand.shape.size() ? &operand.shape[operand.shape.size() - 1 - depth] : nullptr;
}

}  // namespace

bool can_be_run(const Case& item) try {
    if (item.operands.size() < item.op->min_operands() || item.operands.size() > item.op->most_operands()) return false;
    for (const Operand& operand : item.operands) require_within_limits(operand.shape);
    if (const auto shape = item.output_shape()) require_within_limits(*shape);
    return flaw_of(item).empty() && why_undefined(item).empty();
} catch (const InputError&) {
    return false;
}

size_t rank_of(const Case& item) {
    size_t rank = 0;
    for (const Operand& operand : item.operands) rank = std::max(rank, operand.shape.size());
    return rank;
}

int64_t widest_at(const Case& item, size_t depth) {
    int64_t widest = 0;
    for (const Operand& operand : item.operands) widest = std::max(widest, extent_from_end(operand.shape, depth));
    return widest;
}

Case with_op(Case item, const Op& op) {
    if (!op.is_elementwise() || !item.op->is_elementwise()) return item;
    const Type type = contains(op.types, item.type()) ? item.type() : op.main_type();
    const Op& former = *item.op;
    const bool keeps_types = type == item.type() && item.has_mixed_types();
    if (former.form == Form::selection && item.operands.size() > op.most_operands()) item = without_operand(item, 0);
    item = with_both_shapes(item, [&](Case& each) {
        if (op.form == Form::selection && each.operands.size() == 2)
            each.operands.insert(each.operands.begin(), {Source::input, Type::boolean, each.operands[0].shape});
    });
    item.op = &op;
    // A slope or a target shape is usually a constant, and another op's operand is not.
    if (op.has_parameter && !former.has_parameter && item.operands.size() == 2 &&
        item.operands[1].source == Source::input)
        item.operands[1].source = Source::constant;
    return keeps_types && op.form == Form::binary ? item : with_type(item, type);
}

Case with_type(Case item, Type type) {
    for (size_t i = 0; i < item.operands.size(); ++i) item.operands[i].type = item.op->operand_type(type, i);
    return item;
}

Case with_source(Case item, size_t position, Source source) {
    item.operands[position].set_origin({source});
    return item;
}

Case without_link(Case item, size_t position, size_t link) {
    Origin chain = item.operands[position].origin();
    chain.erase(chain.begin() + static_cast<ptrdiff_t>(link));
    item.operands[position].set_origin(chain);
    return item;
}

Case refitted(Case item, uint64_t seed) {
    if (item.op->is_elementwise() || item.output_shape()) return item;
    const std::vector<Shape> shapes = fitted(*item.op, item.shapes(), seed);
    for (size_t i = 0; i < shapes.size(); ++i) item.operands[i].shape = shapes[i];
    return item;
}

Case with_key(Case item, std::string_view name, std::string_view value) {
    item.set_key(name, value);
    return item;
}

Case without_key(Case item, std::string_view name) {
    item.keys.erase(std::string(name));
    return item;
}

Case without_operand(Case item, size_t position) {
    return with_both_shapes(std::move(item), [&](Case& each) {
        each.operands.erase(each.operands.begin() + static_cast<ptrdiff_t>(position));
    });
}

Case with_others_joined(Case item, size_t position) {
    return with_both_shapes(std::move(item), [&](Case& each) {
        const Operand kept = each.operands[position];
        each.operands.erase(each.operands.begin() + static_cast<ptrdiff_t>(position));
        const Operand joined{Source::input, kept.type, each.output_shape().value_or(Shape())};
        each.operands = position == 0 ? std::vector{kept, joined} : std::vector{joined, kept};
    });
}

Case with_extent(Case item, size_t position, size_t depth, int64_t extent) {
    if (int64_t* place = extent_at(item.operands[position], depth)) *place = extent;
    return item;
}

Case with_extents(Case item, size_t depth, int64_t from, int64_t to) {
    return with_both_shapes(std::move(item), [&](Case& each) {
        for (Operand& operand : each.operands) {
            if (int64_t* place = extent_at(operand, depth); place != nullptr && *place == from) *place = to;
        }
    });
}

Case with_rank(Case item, size_t position, size_t rank) {
    return with_both_shapes(std::move(item), [&](Case& each) {
        Shape& shape = each.operands[position].shape;
        std::ranges::reverse(shape);
        shape.resize(rank, 1);
        std::ranges::reverse(shape);
    });
}

Case without_stretching(Case item) {
    return with_both_shapes(std::move(item), [](Case& each) {
        const auto output = each.output_shape();
        for (Operand& operand : each.operands) operand.shape = output.value_or(operand.shape);
    });
}

Case without_axis(Case item, size_t depth) {
    return with_both_shapes(std::move(item), [&](Case& each) {
        for (Operand& operand : each.operands) {
            if (depth >= operand.shape.size()) continue;
            operand.shape.erase(operand.shape.end() - static_cast<ptrdiff_t>(depth) - 1);
            if (operand.shape.size() == 1) operand.shape.insert(operand.shape.begin(), 1);
        }
    });
}

}  // namespace bcast
