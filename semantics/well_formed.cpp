#include "semantics/well_formed.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "semantics/neighbours/consumers.hpp"
#include "semantics/neighbours/producers.hpp"
#include "semantics/ops/structure.hpp"
#include "semantics/special_values.hpp"

namespace bcast {
namespace {

std::string type_flaw(const Case& item) {
    const Op& op = *item.op;
    if (!contains(op.types, item.type())) return fmt::format("{} does not take {}", op.name, info(item.type()).name);
    if (!item.has_mixed_types()) return {};
    const Type second = item.operands.back().type;
    if (contains(op.onnx_second_types, second)) return {};
    if (op.is_arithmetic() && is_float(item.type()) && is_float(second)) return {};
    return fmt::format("{} cannot mix these types", op.name);
}

constexpr std::string_view same_repeats = "same repeats the first data operand, with its type and shape";

std::string source_flaw(const Case& item, size_t position) {
    const Operand& operand = item.operands[position];
    if (is_neighbour(operand.source)) return chain_flaw(item, position);
    if (!operand.earlier.empty()) return "a chain has only nodes";
    if (operand.source != Source::same) return {};
    const Operand& main = item.main_operand();
    if (!item.op->is_elementwise()) return "same goes with elementwise ops";
    if (&operand <= &main || operand.type != main.type || item.op->form == Form::stretch)
        return std::string(same_repeats);
    // Their second operands have ranges of their own, which the first's values would leave.
    const bool whole_power = item.op->fill == Fill::power && !is_float(operand.type);
    const bool shifts = item.op->fill == Fill::shift_left || item.op->fill == Fill::shift_right;
    return whole_power || shifts || item.has("beyond") ? "the result could overflow" : "";
}

std::string source_shape_flaw(const Case& item, size_t position) {
    const Operand& operand = item.operands[position];
    if (operand.source == Source::same && operand.shape != item.main_operand().shape) return std::string(same_repeats);
    return is_neighbour(operand.source) ? chain_shape_flaw(item, position) : "";
}

std::string reuse_flaw(const Case& item) {
    const Case later = with_later_shapes(item);
    const auto output = later.output_shape();
    if (!output || !item.output_shape()) return "then needs compatible shapes both times";
    require_within_limits(*output);
    for (size_t i = 0; i < later.operands.size(); ++i) {
        const Operand& before = item.operands[i];
        if (later.operands[i].shape.size() != before.shape.size()) return "then keeps the rank of each operand";
        if (before.source == Source::constant && later.operands[i].shape != before.shape)
            return "then keeps the shape of a constant";
        if (std::string flaw = source_shape_flaw(later, i); !flaw.empty()) return flaw;
    }
    return {};
}

std::string_view quantised_flaw(const Case& item) {
    if (!is_quantised(item.type())) return item.has("quant") ? "quant goes with qi8 and qu8" : "";
    if (item.has("quant") && item.op->name == "sub") return "there is no QLinearSub";
    const bool is_plain =
        item.count(Source::input) + item.count(Source::constant) == 2 && !item.has("after") && !item.has("rule");
    return is_plain ? "" : "quantised operands are inputs or constants, with no after or rule";
}

/// Of the keys that say how the operands lie, or how often the op is applied.
std::string_view layout_flaw(const Case& item) {
    const Op& op = *item.op;
    const bool on_float_inputs = op.is_arithmetic() && is_float(item.type()) && item.count(Source::input) == 2;
    if (item.has("chain")) {
        if (!on_float_inputs) return "chain goes with add, sub, mul and div on float inputs";
        if (op.fill != Fill::sum && item.number("chain") > 4 && info(item.type()).bytes < 4)
            return "the result could overflow";
    }
    if (item.has("rule") && (item.key("rule") == "tile" ? op.form != Form::binary : op.name != "matmul"))
        return "rule=tile goes with binary ops, and rule=group with matmul";
    if (item.has("overlap")) {
        if (!on_float_inputs || item.has_mixed_types())
            return "overlap goes with add, sub, mul and div on float inputs of one type";
        if (item.has("inplace") || item.has("permute") || item.has("offset"))
            return "overlap goes with no other layout";
    }
    return {};
}

std::string key_flaw(const Case& item) {
    const Op& op = *item.op;
    if (item.has("beyond")) {
        if (is_float(item.type()) || item.number("beyond") + 7 > info(item.type()).digits)
            return "beyond needs a wider integer type";
        if (op.fill == Fill::power) return "the precision of a large power is not defined";
    }
    if (item.has("axes") && !op.name.ends_with("_norm")) return "axes goes with layer_norm and rms_norm";
    if (!op.is_elementwise() && (item.has("beyond") || item.has("then") || item.has("via") || item.has("inplace")))
        return "beyond, then, via and inplace go with elementwise ops";
    if (item.has("declared") && (item.has("via") || item.has("then"))) return "declared goes with no via or then";
    if (item.has("then")) {
        if (item.has("runs")) return "give runs or then, not both";
        if (item.has("via") || item.has("overlap") || item.has_neighbours())
            return "then goes with no neighbour, via or overlap";
    }
    for (const std::string_view flaw : {layout_flaw(item), special_values_flaw(item)}) {
        if (!flaw.empty()) return std::string(flaw);
    }
    return item.has("after") ? consumer_flaw(item) : "";
}

}  // namespace

std::string setup_flaw(const Case& item) {
    std::string flaw = type_flaw(item);
    for (size_t i = 0; flaw.empty() && i < item.operands.size(); ++i) flaw = source_flaw(item, i);
    if (flaw.empty()) flaw = quantised_flaw(item);
    return flaw.empty() && !item.keys.empty() ? key_flaw(item) : flaw;
}

std::string shape_flaw(const Case& item) {
    std::string flaw(item.op->is_elementwise() ? "" : item.op->structure().flaw(item));
    for (size_t i = 0; flaw.empty() && i < item.operands.size(); ++i) flaw = source_shape_flaw(item, i);
    if (!flaw.empty() || item.keys.empty()) return flaw;
    if (item.has("overlap") && item.operands[0].shape != item.operands[1].shape) return "overlap needs equal shapes";
    return item.has("after") ? consumer_shape_flaw(item) : item.has("then") ? reuse_flaw(item) : "";
}

std::string flaw_of(const Case& item) {
    std::string flaw = setup_flaw(item);
    return flaw.empty() ? shape_flaw(item) : flaw;
}

std::string_view why_undefined(const Case& item) {
    if (item.op->name == "fmod" && !is_float(item.type())) return "ONNX defines fmod for floats only";
    const auto lacks_bf16 = [](Source source) { return is_neighbour(source) && !info(source).node->takes_bf16; };
    for (const Operand& operand : item.operands) {
        if (operand.type != Type::bf16) continue;
        const Origin chain = operand.origin();
        if (std::ranges::any_of(chain, lacks_bf16) || (&operand == &item.main_operand() && item.key("after") == "conv"))
            return "Conv and pooling take no bf16 at opset 18";
    }
    return item.op->is_elementwise() ? "" : item.op->structure().why_undefined(item);
}

}  // namespace bcast
