#include "semantics/well_formed.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace bcast {
namespace {

bool is_arithmetic(const Op& op) {
    return op.form == Form::binary && (op.fill == Fill::sum || op.fill == Fill::product || op.fill == Fill::quotient);
}

std::string type_flaw(const Case& item) {
    const Op& op = *item.op;
    if (!contains(op.types, item.type())) return fmt::format("{} does not take {}", op.name, info(item.type()).name);
    if (!item.has_mixed_types()) return {};
    const Type second = item.operands.back().type;
    if (contains(op.onnx_second_types, second)) return {};
    if (is_arithmetic(op) && is_float(item.type()) && is_float(second)) return {};
    return fmt::format("{} cannot mix these types", op.name);
}

std::string normalisation_flaw(const Case& item, size_t position) {
    const Operand& operand = item.operands[position];
    const Operand& first = item.operands.front();
    if (!is_arithmetic(*item.op)) return "normalisation goes with add, sub, mul and div";
    if (item.op->fill == Fill::quotient && position > 0 && operand.source != Source::l2) return "that divisor may be 0";
    if (operand.source == Source::layernorm)
        return operand.shape.back() < 2 ? "layernorm needs an innermost extent of 2 or more" : "";
    const bool reduces_first = position == 1 && first.source == Source::input && operand.type == first.type &&
                               operand.shape.size() == first.shape.size() && operand.shape != first.shape &&
                               element_count(first.shape) > 0 && broadcast(Broadcast::uni, first.shape, operand.shape);
    return reduces_first ? "" : "mean and l2 reduce the first operand, a runtime input, to this shape of the same rank";
}

std::string source_flaw(const Case& item, size_t position) {
    const Operand& operand = item.operands[position];
    const SourceInfo& source = info(operand.source);
    if (operand.source == Source::same) {
        const Operand& main = item.main_operand();
        const bool repeats = &operand > &main && operand.shape == main.shape && operand.type == main.type &&
                             item.op->form != Form::stretch;
        if (!repeats) return "same repeats the first data operand, with its type and shape";
        // Their second operands have ranges of their own, which the first's values would leave.
        const bool whole_power = item.op->fill == Fill::power && !is_float(operand.type);
        const bool shifts = item.op->fill == Fill::shift_left || item.op->fill == Fill::shift_right;
        if (whole_power || shifts || item.has("beyond")) return "the result could overflow";
        if (is_normalisation(main.source) && item.op->fill == Fill::quotient) return "that divisor may be 0";
    }
    if (!is_neighbour(operand.source)) return {};
    if (!is_float(operand.type)) return fmt::format("{} gives floats", source.name);
    if (operand.shape.size() < source.min_rank)
        return fmt::format("{} needs rank {} or more", source.name, source.min_rank);
    if (element_count(operand.shape) == 0) return fmt::format("{} needs a shape that is not empty", source.name);
    return is_normalisation(operand.source) ? normalisation_flaw(item, position) : "";
}

std::string reuse_flaw(const Case& item) {
    if (item.has("runs")) return "give runs or then, not both";
    if (item.has("via") || item.has("overlap") || item.has_neighbours())
        return "then goes with no neighbour, via or overlap";
    const Case later = with_later_shapes(item);
    const auto output = later.output_shape();
    if (!output || !item.output_shape()) return "then needs compatible shapes both times";
    require_within_limits(*output);
    for (size_t i = 0; i < later.operands.size(); ++i) {
        const Operand& before = item.operands[i];
        if (later.operands[i].shape.size() != before.shape.size()) return "then keeps the rank of each operand";
        if (before.source == Source::constant && later.operands[i].shape != before.shape)
            return "then keeps the shape of a constant";
        if (std::string flaw = source_flaw(later, i); !flaw.empty()) return flaw;
    }
    return {};
}

std::string key_flaw(const Case& item) {
    const Op& op = *item.op;
    const TypeInfo& type = info(item.type());
    const bool float_arithmetic = is_arithmetic(op) && is_float(type.type);
    if (item.has("after")) {
        const auto output = item.output_shape();
        if (!output) return "after needs compatible shapes";
        if (item.key("after") == "concat") {
            if (output->empty()) return "after=concat needs rank 1 or more";
        } else if (!is_float(op.output_type(type.type))) {
            return "this after needs a floating-point result";
        }
    }
    if (item.has("beyond")) {
        if (is_float(type.type) || item.number("beyond") + 7 > type.digits) return "beyond needs a wider integer type";
        if (op.fill == Fill::power) return "the precision of a large power is not defined";
    }
    if (item.has("chain")) {
        if (!float_arithmetic || item.count(Source::input) != 2)
            return "chain goes with add, sub, mul and div on float inputs";
        if (op.fill != Fill::sum && item.number("chain") > 4 && type.bytes < 4) return "the result could overflow";
    }
    if (item.has("rule") && op.form != Form::binary) return "rule=tile goes with binary ops";
    if (item.has("overlap")) {
        const bool alike = float_arithmetic && item.count(Source::input) == 2 && !item.has_mixed_types() &&
                           item.operands[0].shape == item.operands[1].shape;
        if (!alike) return "overlap goes with add, sub, mul and div on float inputs of one type and shape";
        if (item.has("inplace") || item.has("permute") || item.has("offset"))
            return "overlap goes with no other layout";
    }
    return item.has("then") ? reuse_flaw(item) : "";
}

}  // namespace

std::string flaw_of(const Case& item) {
    std::string flaw = type_flaw(item);
    for (size_t i = 0; flaw.empty() && i < item.operands.size(); ++i) flaw = source_flaw(item, i);
    return flaw.empty() && !item.keys.empty() ? key_flaw(item) : flaw;
}

std::string_view why_undefined(const Case& item) {
    if (item.op->name == "fmod" && !is_float(item.type())) return "ONNX defines fmod for floats only";
    const auto is_bf16_conv = [](const Operand& each) {
        return each.source == Source::conv && each.type == Type::bf16;
    };
    if (std::any_of(item.operands.begin(), item.operands.end(), is_bf16_conv)) return "Conv takes no bf16 at opset 18";
    return {};
}

}  // namespace bcast
