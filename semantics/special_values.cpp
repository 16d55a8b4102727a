#include "semantics/special_values.hpp"

#include <cmath>

#include "support/hash.hpp"

namespace bcast {
namespace {

bool is_fixed(const Case& item, size_t position) {
    return item.operands[position].source == Source::constant && !(item.op->form == Form::stretch && position == 1);
}

std::string_view constants_flaw(const Case& item) {
    const Op& op = *item.op;
    size_t fixed = 0;
    for (size_t i = 0; i < item.operands.size(); ++i) fixed += is_fixed(item, i) ? 1 : 0;
    if (fixed == 0) return "constants needs a constant operand";
    if (item.has("beyond") || item.has("special") || item.count(Source::same) > 0 || op.form == Form::average)
        return "constants goes with no beyond, special, same or mean";
    const bool divides = op.fill == Fill::quotient || op.fill == Fill::remainder;
    if (divides && is_fixed(item, 1) && item.key("constants") == "zeros") return "that divisor is 0";
    const bool goes_negative = op.name == "sub" && info(item.type()).kind == TypeKind::unsigned_integer;
    return (op.fill == Fill::power || goes_negative) && is_fixed(item, 0) ? "the result could be undefined" : "";
}

/// ONNX leaves open what Max, Min, Pow and comparisons make of NaN, what a division by 0 gives, and the sign of a 0.
bool is_defined_for(const Op& op, std::string_view special) {
    if (op.form == Form::selection || op.form == Form::stretch) return true;
    if (op.form == Form::average || op.fill == Fill::power || !op.is_elementwise()) return false;
    if (special == "nan") return op.is_arithmetic() || op.fill == Fill::sum || op.fill == Fill::remainder;
    return special == "inf" || (op.fill != Fill::quotient && op.fill != Fill::remainder);
}

}  // namespace

std::string_view special_values_flaw(const Case& item) {
    if (item.has("constants")) return constants_flaw(item);
    if (!item.has("special")) return {};
    if ((item.type() != Type::f32 && item.type() != Type::f64) || item.has_mixed_types() || item.has_neighbours() ||
        item.has("overlap"))
        return "special goes with f32 and f64, and with no neighbour or overlap";
    return is_defined_for(*item.op, item.key("special")) ? "" : "ONNX does not define this op on such values";
}

void put_special_values(const Case& item, const std::vector<Tensor>& operands, uint64_t seed, int round) {
    const std::string_view constants = item.key("constants");
    const std::string_view special = item.key("special");
    const Number fixed = constants == "zeros" ? 0 : constants == "ones" ? 1 : 2;
    const Number magnitude = special == "nan" ? NAN : special == "inf" ? INFINITY : 0;
    for (size_t position = 0; position < operands.size(); ++position) {
        const Tensor& operand = operands[position];
        const int64_t size = operand.data ? operand.size() : 0;
        for (int64_t i = 0; item.has("constants") && is_fixed(item, position) && i < size; ++i)
            operand.set(i, operand.type == Type::boolean ? std::min<Number>(fixed, 1) : fixed);
        // ONNX's own evaluator multiplies an infinite slope by 0.
        if (!item.has("special") || !is_float(operand.type) || (item.op->fill == Fill::slope && position > 0)) continue;
        for (int64_t i = 0; i < size; ++i) {
            const uint64_t bits = mix(mix(seed, position), i);
            // Each operand in turn is sure to have one.
            const bool is_due = i == 0 && round % operands.size() == position;
            if (is_due || bits / 2 % 4 == 0) operand.set(i, bits % 2 == 0 ? magnitude : -magnitude);
        }
    }
}

}  // namespace bcast
