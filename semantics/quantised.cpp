#include "semantics/quantised.hpp"

namespace bcast {
namespace {

/// The names of a tensor of bytes, its scale and its zero point.
using Quantised = std::vector<std::string>;

Type storage_of(const Case& item) {
    return item.type() == Type::qi8 ? Type::i8 : Type::u8;
}

Number zero_point_of(const Case& item) {
    return item.type() == Type::qi8 ? 0 : 128;
}

Quantised with_scale(Graph& graph, const Case& item, const std::string& stem, std::string data, double scale) {
    return {std::move(data), graph.constant(stem + "_scale", scalar_of(Type::f32, scale)),
            graph.constant(stem + "_zero", scalar_of(storage_of(item), zero_point_of(item)))};
}

Quantised add_operand(Graph& graph, const Case& item, size_t position, const Tensor& values) {
    const std::string name(1, operand_letter(position));
    // They differ, so that each must stay with its operand.
    const double scale = position == 0 ? 1.0 / 16 : 1.0 / 8;
    if (item.operands[position].source == Source::constant) {
        const Tensor bytes = tabulate(storage_of(item), values.shape,
                                      [&](int64_t i) { return values.at(i) / scale + zero_point_of(item); });
        return with_scale(graph, item, name, graph.constant(name, bytes), scale);
    }
    Quantised operand = with_scale(graph, item, name, graph.input(name, values), scale);
    operand[0] = graph.node({name + "_bytes", "QuantizeLinear", operand});
    return operand;
}

}  // namespace

double quantised_step(const Case& item) {
    return item.op->fill == Fill::product ? 1.0 / 4 : 1.0 / 8;
}

void add_quantised(Graph& graph, const Case& item, const std::vector<Tensor>& operands) {
    const Quantised a = add_operand(graph, item, 0, operands[0]);
    const Quantised b = add_operand(graph, item, 1, operands[1]);
    Quantised result = with_scale(graph, item, "after", std::string(subject_name), quantised_step(item));
    if (item.has("quant")) {
        graph.node({result[0],
                    item.op->fill == Fill::product ? "QLinearMul" : "QLinearAdd",
                    {a[0], a[1], a[2], b[0], b[1], b[2], result[1], result[2]},
                    {},
                    "com.microsoft"});
    } else {
        const std::string first = graph.node({"a_real", "DequantizeLinear", a});
        graph.node({result[0], item.op->onnx_name, {first, graph.node({"b_real", "DequantizeLinear", b})}});
        result[0] = graph.node({"after_bytes", "QuantizeLinear", result});
    }
    graph.node({"after", "DequantizeLinear", result});
}

}  // namespace bcast
