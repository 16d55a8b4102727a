#include "generators/model/broadcasting.hpp"

#include <algorithm>

namespace bcast {
namespace {

const Op* op_of(const onnx::NodeProto& node) {
    std::string attribute;
    if (node.op_type() == "Mod" && integer_attribute(node, "fmod", 0) != 0) attribute = "fmod=1";
    if (node.op_type() == "BitShift") {
        const auto* direction = attribute_of(node, "direction");
        attribute = direction != nullptr && direction->s() == "RIGHT" ? "direction=RIGHT" : "direction=LEFT";
    }
    const auto ops = op_table();
    const auto found = std::ranges::find_if(
        ops, [&](const Op& op) { return op.onnx_name == node.op_type() && op.onnx_attribute == attribute; });
    return found == ops.end() ? nullptr : &*found;
}

}  // namespace

std::optional<Broadcasting> broadcasting_of(const onnx::NodeProto& node) {
    const std::string& name = node.op_type();
    if (node.output().empty() || node.input().empty()) return std::nullopt;
    if ((name == "QLinearAdd" || name == "QLinearMul" || name == "QLinearMatMul") && node.input_size() >= 7)
        return Broadcasting{&op_named(name == "QLinearAdd"   ? "add"
                                      : name == "QLinearMul" ? "mul"
                                                             : "matmul"),
                            {0, 3},
                            true};
    if (name == "MatMulInteger" || name == "FusedMatMul" || name == "QLinearWhere" || name == "StringConcat")
        return Broadcasting{nullptr, {0, std::min(1, node.input_size() - 1)}};
    const auto* equation = attribute_of(node, "equation");
    if (name == "Einsum" && node.input_size() > 1 && equation != nullptr && equation->s().contains("..."))
        return Broadcasting{nullptr, {0, 1}};
    const Op* op = is_onnx_domain(node.domain()) ? op_of(node) : nullptr;
    if (op == nullptr) return std::nullopt;
    Broadcasting found{op, {}};
    for (int i = 0; i < node.input_size(); ++i) {
        if (!node.input(i).empty()) found.positions.push_back(i);
    }
    return found;
}

Shape aligned_shape(const onnx::NodeProto& node, int opset, const Shape& first, Shape second) {
    const bool is_slope = node.op_type() == "PRelu" && second.size() == 1;
    const int64_t axis = opset < 7 ? integer_attribute(node, "axis", is_slope ? 1 : -1) : -1;
    if (axis >= 0 && element_count(second) > 1 && axis + std::ssize(second) < std::ssize(first))
        second.resize(first.size() - axis, 1);
    return second;
}

}  // namespace bcast
