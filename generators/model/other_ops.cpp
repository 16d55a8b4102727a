#include "generators/model/other_ops.hpp"

#include <algorithm>

namespace bcast {
namespace {

/// It has every op that a quantised one stands for, with axes as attributes.
constexpr int stand_in_opset = 12;

std::vector<Known> attention_output(const onnx::NodeProto& node, const Inputs& inputs) {
    if (inputs.size() < 3 || !inputs[0]->shape || !inputs[2]->shape || inputs[0]->shape->empty()) return {};
    Shape shape = *inputs[0]->shape;
    shape.back() = extent_from_end(*inputs[2]->shape, 0);
    if (shape.size() == 3)
        shape.back() = shape.back() / std::max<int64_t>(integer_attribute(node, "kv_num_heads", 1), 1) *
                       std::clamp<int64_t>(integer_attribute(node, "q_num_heads", 1), 1, 1 << 16);
    return {{inputs[0]->type, shape}};
}

/// As the op of floats that it stands for.
std::vector<Known> quantised_output(const onnx::NodeProto& node, const Inputs& inputs,
                                    const std::vector<int>& positions) {
    if (integer_attribute(node, "channels_last", 0) != 0) return {};
    onnx::NodeProto plain;
    plain.set_op_type(node.op_type() == "QGemm" ? "Gemm" : node.op_type().substr(std::string_view("QLinear").size()));
    plain.add_output("out");
    for (const onnx::AttributeProto& attribute : node.attribute()) {
        if (attribute.name() != "channels_last" && attribute.name() != "opset") *plain.add_attribute() = attribute;
    }
    std::vector<Known> operands;
    for (const int position : positions) {
        operands.push_back({onnx::TensorProto::FLOAT, inputs[position]->shape});
        plain.add_input("in");
    }
    Inputs pointers;
    for (const Known& operand : operands) pointers.push_back(&operand);
    const bool gives_floats = node.op_type() == "QGemm" && node.input_size() < 8;
    return {{gives_floats ? onnx::TensorProto::FLOAT : inputs[positions.front()]->type,
             infer(plain, pointers, stand_in_opset).front().shape}};
}

}  // namespace

std::vector<int> quantised_inputs(const onnx::NodeProto& node) {
    const std::string& op = node.op_type();
    std::vector<int> positions;
    if (op == "QLinearConcat") {
        for (int i = 2; i < node.input_size(); i += 3) positions.push_back(i);
    } else if (op == "QLinearAdd" || op == "QLinearMul" || op == "QLinearMatMul" || op == "QLinearConv" ||
               op == "QGemm") {
        positions = {0, 3};
    } else if (op == "DequantizeLinear" || (op.starts_with("QLinear") && op != "QLinearWhere")) {
        positions = {0};
    }
    std::erase_if(positions, [&](int position) { return position + 1 >= node.input_size(); });
    return positions;
}

std::optional<std::vector<Known>> infer_other_op(const onnx::NodeProto& node, const Inputs& inputs) {
    if (is_onnx_domain(node.domain()))
        return node.op_type() == "Attention" ? std::optional(attention_output(node, inputs)) : std::nullopt;
    const std::vector<int> positions = quantised_inputs(node);
    if (positions.empty() || node.op_type() == "DequantizeLinear") return std::nullopt;
    return quantised_output(node, inputs, positions);
}

}  // namespace bcast
