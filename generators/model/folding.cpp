#include "generators/model/folding.hpp"

#include <algorithm>

#include "generators/model/broadcasting.hpp"
#include "semantics/reference.hpp"

namespace bcast {
namespace {

using Numbers = std::vector<int64_t>;

Numbers numbers_of(const Tensor& tensor) {
    Numbers numbers(tensor.size());
    for (int64_t i = 0; i < tensor.size(); ++i) numbers[i] = static_cast<int64_t>(tensor.at(i));
    return numbers;
}

/// As Python slices, with a step of 1.
Numbers slice(const Numbers& list, int64_t start, int64_t end) {
    const auto place = [size = std::ssize(list)](int64_t index) {
        return std::clamp<int64_t>(index < 0 ? index + size : index, 0, size);
    };
    return {list.begin() + place(start), list.begin() + std::max(place(start), place(end))};
}

std::optional<Numbers> elementwise_result(const Op& op, const std::vector<Tensor>& operands, const Shape& shape) {
    const Numbers last = numbers_of(operands.back());
    const bool divides_by_zero =
        (op.fill == Fill::quotient || op.fill == Fill::remainder) && std::ranges::contains(last, 0);
    if (divides_by_zero || op.fill == Fill::power || op.onnx_name == "BitShift") return std::nullopt;
    return numbers_of(reference({&op, operands, Type::i64, shape}));
}

std::optional<Numbers> result_of(const onnx::NodeProto& node, const Inputs& inputs, const Shape& shape) {
    const std::string& op = node.op_type();
    if (op == "Shape" || op == "Size") {
        if (!inputs[0]->shape) return std::nullopt;
        if (op == "Size") return Numbers{element_count(*inputs[0]->shape)};
        return slice(*inputs[0]->shape, integer_attribute(node, "start", 0), integer_attribute(node, "end", max_rank));
    }
    std::vector<Tensor> operands;
    for (const Known* input : inputs) {
        auto integers = integers_of(*input);
        if (!integers || integers->shape.size() > 1) return std::nullopt;
        operands.push_back(std::move(*integers));
    }
    if (const auto found = broadcasting_of(node);
        found && !found->is_qlinear && found->op != nullptr && found->op->is_elementwise())
        return elementwise_result(*found->op, operands, shape);
    Numbers first = numbers_of(operands.front());
    if (op == "Identity" || op == "Cast" || op == "Reshape" || op == "Squeeze" || op == "Unsqueeze") return first;
    if (op == "Slice" && operands.size() >= 3 && operands[1].size() == 1 && operands[2].size() == 1 &&
        (operands.size() < 5 || numbers_of(operands[4]) == Numbers{1})) {
        return slice(first, numbers_of(operands[1])[0], numbers_of(operands[2])[0]);
    }
    Numbers result;
    if (op == "Concat") {
        for (const Tensor& operand : operands) std::ranges::copy(numbers_of(operand), std::back_inserter(result));
    } else if (op == "Gather") {
        for (const int64_t index : numbers_of(operands[1])) {
            if (index < -std::ssize(first) || index >= std::ssize(first)) return std::nullopt;
            result.push_back(first[index < 0 ? index + std::ssize(first) : index]);
        }
    } else if (const auto* value = attribute_of(node, "value"); op == "ConstantOfShape" && value != nullptr) {
        if (const auto filler = integers_of(known_from(value->t())); filler && filler->size() == 1)
            result.assign(element_count(shape), numbers_of(*filler)[0]);
    }
    return result;
}

}  // namespace

Known constant_of(const onnx::NodeProto& node) {
    if (node.attribute().empty()) return {};
    const onnx::AttributeProto& value = node.attribute(0);
    if (value.has_t()) return known_from(value.t());
    onnx::TensorProto tensor;
    if (value.name() == "value_int" || value.name() == "value_ints") {
        tensor.set_data_type(onnx::TensorProto::INT64);
        *tensor.mutable_int64_data() = value.ints();
        value.name() == "value_int" ? tensor.add_int64_data(value.i()) : tensor.add_dims(value.ints_size());
    } else if (value.name() == "value_float" || value.name() == "value_floats") {
        tensor.set_data_type(onnx::TensorProto::FLOAT);
        *tensor.mutable_float_data() = value.floats();
        value.name() == "value_float" ? tensor.add_float_data(value.f()) : tensor.add_dims(value.floats_size());
    } else {
        return {};
    }
    return known_from(tensor);
}

void fold(const onnx::NodeProto& node, const Inputs& inputs, Known& output) {
    const TypeInfo* type = find_onnx_type(output.type);
    if (inputs.empty() || type == nullptr || is_float(type->type) || !output.shape ||
        element_count(*output.shape) > largest_folded)
        return;
    const auto numbers = result_of(node, inputs, *output.shape);
    if (!numbers || std::ssize(*numbers) != element_count(*output.shape)) return;
    const Tensor tensor = Tensor::allocate(Type::i64, *output.shape);
    for (int64_t i = 0; i < tensor.size(); ++i)
        tensor.set(i, type->type == Type::boolean ? Number((*numbers)[i] != 0) : static_cast<Number>((*numbers)[i]));
    output = constant_from(tensor, output.type);
}

}  // namespace bcast
