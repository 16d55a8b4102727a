#include "semantics/tolerance.hpp"

#include <cmath>

#include "semantics/neighbours/consumers.hpp"
#include "semantics/neighbours/producers.hpp"
#include "semantics/ops/structure.hpp"
#include "semantics/quantised.hpp"
#include "semantics/values.hpp"

namespace bcast {
namespace {

constexpr double largest_term = 16;

/// At most so many terms go into a statistic of the nodes before an operand.
int64_t longest_statistic(const Case& item, const Operand& operand) {
    const auto is_statistic = [](Source source) {
        const auto family = statistic_neighbours();
        return std::ranges::any_of(family, [&](const Neighbour& each) { return &each == info(source).node; });
    };
    const Shape& shape = operand.shape;
    if (std::ranges::any_of(operand.earlier, is_statistic)) return 2 * element_count(shape);
    if (!is_statistic(operand.source)) return 1;
    if (info(operand.source).node->input_for == nullptr)
        return element_count(item.operands[0].shape) / element_count(shape);
    return std::max(element_count(innermost_axes(shape, 2)), extent_from_end(shape, shape.size() - 2));
}

/// For what each engine computes in its own way: normalisations, exponentials. The error of a plain sum grows with its
/// length. Types of 16 bits are summed in f32.
int computing_ulps(const Case& item, bool narrow) {
    if (narrow) return 8;
    int64_t terms = item.op->is_elementwise() ? 1 : item.op->structure().rounded_terms(item);
    for (const Operand& operand : item.operands) terms = std::max(terms, longest_statistic(item, operand));
    if (item.has("after") && consumer_of(item)->rounding == Rounding::computes)
        terms = std::max(terms, extent_from_end(item.output_shape().value_or(Shape()), 0));
    return static_cast<int>(std::clamp<int64_t>(terms / 2, 64, 1 << 14));
}

int ulps_for(const Case& item, bool narrow) {
    if (!item.op->is_elementwise() && item.op->ulps > 1) return computing_ulps(item, narrow);
    // A Mean may scale each term before it adds them, and then every addition rounds.
    const int terms = static_cast<int>(item.operands.size());
    const int additions = item.op->form == Form::average && terms > 4 ? terms / 2 : 0;
    // In 16 bits, a wrong element may be as near as 4 ULP.
    return narrow ? std::min(item.op->ulps, 2) + std::min(additions, 1) : item.op->ulps + additions;
}

Type working_type(const Case& item, Type precision) {
    // ONNX leaves the working precision of a mixed Pow open. Elsewhere the result's type decides.
    if (item.op->fill == Fill::power) return narrowest_float(item, precision);
    const auto narrower = [](Type one, Type other) { return info(other).digits < info(one).digits ? other : one; };
    const Type type = narrower(item.op->output_type(item.type()), precision);
    return item.op->is_elementwise() ? type : narrower(type, item.op->structure().precision());
}

Tolerance one_step(const Case& item) {
    constexpr double above_any_result = 32;
    const Tolerance unit{Type::f32, 1, above_any_result};
    return {Type::f32, static_cast<int>(quantised_step(item) / unit.around(0)), above_any_result};
}

}  // namespace

Number Tolerance::around(Number expected) const {
    const Number magnitude = std::max<Number>(std::abs(expected), floor);
    if (ulps == 0 || !std::isnormal(magnitude)) return 0;
    return std::ldexp(static_cast<Number>(ulps), std::ilogb(magnitude) + 1 - info(type).digits);
}

Tolerance tolerance_for(const Case& item, Type precision) {
    const Op& op = *item.op;
    if (is_quantised(item.type())) return one_step(item);
    if (!is_float(op.output_type(item.type()))) return {};
    const Type type = working_type(item, precision);
    const bool narrow = info(type).bytes < 4;
    const int ulps = ulps_for(item, narrow);
    const double terms = op.is_elementwise() ? largest_term : op.structure().magnitude(item);
    const double floor = op.ulps > 1 && !op.is_elementwise() ? terms : 0;
    if (!item.has_neighbours()) return {type, ulps, floor};

    // An optimiser may regroup nodes that round, and a sum can then cancel. So the error is measured at a magnitude
    // that bounds the terms. Sums alone are exact in any grouping.
    const auto any_operand = [&](auto test) { return std::ranges::any_of(item.operands, test); };
    const Rounding after = item.has("after") ? consumer_of(item)->rounding : Rounding::none;
    const double bound = std::max(terms, largest_term);
    if (any_operand([](const Operand& each) { return fidelity_of(each) == Fidelity::rounded; }))
        return {type, computing_ulps(item, narrow), bound};
    if (after == Rounding::computes)
        return {type, computing_ulps(item, narrow), op.fill == Fill::power ? 16 * bound : bound};
    const bool rounds = (ulps > 0 && op.fill != Fill::sum) || after == Rounding::scales;
    if (!rounds) return {type, ulps};
    const int chain = item.number("chain");
    const bool regroups =
        after != Rounding::none || any_operand([](const Operand& each) { return is_neighbour(each.source); });
    return regroups ? Tolerance{type, ulps * chain + 4, bound} : Tolerance{type, ulps * chain, floor};
}

}  // namespace bcast
