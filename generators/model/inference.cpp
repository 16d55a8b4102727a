#include "generators/model/inference.hpp"

#include <onnx/defs/schema.h>
#include <onnx/shape_inference/implementation.h>

#include <algorithm>
#include <cstring>

#include "support/error.hpp"

namespace bcast {
namespace {

/// Ops newer than some ONNX libraries, each with an older op whose output has the same type and shape.
constexpr std::array<std::pair<std::string_view, std::string_view>, 10> stand_ins{{{"BitwiseAnd", "Add"},
                                                                                   {"BitwiseOr", "Add"},
                                                                                   {"BitwiseXor", "Add"},
                                                                                   {"BitwiseNot", "Identity"},
                                                                                   {"Gelu", "Identity"},
                                                                                   {"Mish", "Identity"},
                                                                                   {"Swish", "Identity"},
                                                                                   {"GroupNormalization", "Identity"},
                                                                                   {"RMSNormalization", "Identity"},
                                                                                   {"RotaryEmbedding", "Identity"}}};

void erase_attribute(onnx::NodeProto& node, std::string_view name) {
    auto& attributes = *node.mutable_attribute();
    attributes.erase(
        std::remove_if(attributes.begin(), attributes.end(), [&](const auto& each) { return each.name() == name; }),
        attributes.end());
}

/// Rewrites a node of a newer opset than the library's. False if the library's older rule might give a wrong shape.
bool express_in_known_opset(onnx::NodeProto& node, const Inputs& inputs) {
    const onnx::OpSchema* schema = onnx::OpSchemaRegistry::Schema(node.op_type());
    if (schema == nullptr) {
        const auto* stand_in =
            std::ranges::find_if(stand_ins, [&](const auto& pair) { return pair.first == node.op_type(); });
        if (stand_in == stand_ins.end()) return false;
        node.set_op_type(std::string(stand_in->second));
        node.clear_attribute();
        while (node.input_size() > (stand_in->second == "Add" ? 2 : 1)) node.mutable_input()->RemoveLast();
        return true;
    }
    const auto knows = [&](const std::string& attribute) { return schema->attributes().contains(attribute); };
    if (node.op_type().starts_with("Reduce") && knows("axes") && inputs.size() == 2) {
        const auto axes = node.input(1).empty() ? Tensor::allocate(Type::i64, {0}) : integers_of(*inputs[1]);
        if (!axes) return false;
        onnx::AttributeProto& attribute = *node.add_attribute();
        attribute.set_name("axes");
        attribute.set_type(onnx::AttributeProto::INTS);
        for (int64_t i = 0; i < axes->size(); ++i) attribute.add_ints(static_cast<int64_t>(axes->at(i)));
        node.mutable_input()->RemoveLast();
        if (axes->size() > 0) erase_attribute(node, "noop_with_empty_axes");
    }
    for (const char* harmless : {"num_outputs", "saturate", "antialias", "round_mode"}) {
        if (!knows(harmless)) erase_attribute(node, harmless);
    }
    if (const auto* noop = attribute_of(node, "noop_with_empty_axes"); noop != nullptr && noop->i() == 0)
        erase_attribute(node, "noop_with_empty_axes");
    return node.input_size() <= schema->max_input() &&
           std::ranges::all_of(node.attribute(), [&](const auto& each) { return knows(each.name()); });
}

void declare(onnx::GraphProto& graph, const std::string& name, const Known& value) {
    onnx::ValueInfoProto& input = *graph.add_input();
    input.set_name(name);
    onnx::TypeProto::Tensor& type = *input.mutable_type()->mutable_tensor_type();
    type.set_elem_type(value.type);
    if (!value.shape) return;
    type.mutable_shape();
    for (const int64_t extent : *value.shape) type.mutable_shape()->add_dim()->set_dim_value(extent);
    if (!value.data) return;
    onnx::TensorProto& initializer = *graph.add_initializer() = *value.data;
    initializer.set_name(name);
}

std::optional<Shape> checked(Shape shape) {
    try {
        require_within_limits(shape);
    } catch (const InputError&) {
        return std::nullopt;
    }
    return std::ranges::any_of(shape, [](int64_t extent) { return extent < 0; }) ? std::nullopt
                                                                                 : std::optional(std::move(shape));
}

Known known_from(const onnx::TypeProto::Tensor& type) {
    Shape shape;
    for (const auto& dim : type.shape().dim()) shape.push_back(dim.has_dim_value() ? dim.dim_value() : -1);
    return {type.elem_type(), type.has_shape() ? checked(std::move(shape)) : std::nullopt};
}

}  // namespace

Known known_from(const onnx::TensorProto& tensor) {
    Known value{tensor.data_type(), checked({tensor.dims().begin(), tensor.dims().end()}), {}, true};
    // The library trusts the length of the data.
    if (value.shape && element_count(*value.shape) <= largest_folded && tensor_of(tensor)) value.data = tensor;
    return value;
}

const onnx::AttributeProto* attribute_of(const onnx::NodeProto& node, std::string_view name) {
    const auto found = std::ranges::find_if(node.attribute(), [&](const auto& each) { return each.name() == name; });
    return found == node.attribute().end() ? nullptr : &*found;
}

int64_t integer_attribute(const onnx::NodeProto& node, std::string_view name, int64_t otherwise) {
    const auto* attribute = attribute_of(node, name);
    return attribute != nullptr ? attribute->i() : otherwise;
}

double real_attribute(const onnx::NodeProto& node, std::string_view name, double otherwise) {
    const auto* attribute = attribute_of(node, name);
    return attribute != nullptr ? attribute->f() : otherwise;
}

std::optional<Tensor> tensor_of(const onnx::TensorProto& data) {
    const TypeInfo* type = find_onnx_type(data.data_type());
    const auto shape = checked({data.dims().begin(), data.dims().end()});
    if (type == nullptr || !shape) return std::nullopt;
    // Each listed number has an element in its low bytes, whatever the type of the list.
    const auto from = [&](const auto* first, int64_t count, int64_t stride) -> std::optional<Tensor> {
        if (count != element_count(*shape) || stride < type->bytes) return std::nullopt;
        Tensor tensor = Tensor::allocate(type->type, *shape);
        const int64_t piece = stride == type->bytes ? count * stride : type->bytes;
        for (int64_t i = 0; i * piece < count * type->bytes; ++i)
            std::memcpy(tensor.data.get() + i * piece, reinterpret_cast<const char*>(first) + i * stride, piece);
        return tensor;
    };
    const auto from_list = [&](const auto& list) { return from(list.data(), list.size(), sizeof *list.data()); };
    return data.has_raw_data() ? from(data.raw_data().data(), std::ssize(data.raw_data()) / type->bytes, type->bytes)
           : type->type == Type::f32    ? from_list(data.float_data())
           : type->type == Type::f64    ? from_list(data.double_data())
           : type->type == Type::i64    ? from_list(data.int64_data())
           : data.uint64_data().empty() ? from_list(data.int32_data())
                                        : from_list(data.uint64_data());
}

std::optional<Tensor> integers_of(const Known& value) {
    const auto tensor = value.data ? tensor_of(*value.data) : std::nullopt;
    return tensor && !is_float(tensor->type) ? std::optional(tensor->converted(Type::i64)) : std::nullopt;
}

Known constant_from(const Tensor& integers, int type) {
    onnx::TensorProto data;
    data.set_data_type(type);
    for (const int64_t extent : integers.shape) data.add_dims(extent);
    const Tensor stored = integers.converted(find_onnx_type(type)->type);
    data.set_raw_data(stored.data.get(), stored.bytes().size());
    return known_from(data);
}

int newest_known_opset() {
    return onnx::OpSchemaRegistry::DomainToVersionRange::Instance().Map().at(onnx::ONNX_DOMAIN).second;
}

std::vector<Known> infer(onnx::NodeProto node, const Inputs& inputs, int opset) {
    std::vector<Known> outputs(node.output_size());
    if (opset > newest_known_opset() && !express_in_known_opset(node, inputs)) return outputs;
    onnx::ModelProto model;
    model.set_ir_version(onnx::IR_VERSION);
    model.add_opset_import()->set_version(std::min(opset, newest_known_opset()));
    onnx::GraphProto& graph = *model.mutable_graph();
    node.clear_domain();
    for (int i = 0; i < node.input_size(); ++i) {
        if (node.input(i).empty()) continue;
        if (inputs[i]->type == 0) return outputs;
        node.set_input(i, "in" + std::to_string(i));
        declare(graph, node.input(i), *inputs[i]);
    }
    for (int i = 0; i < node.output_size(); ++i) node.set_output(i, std::to_string(i));
    *graph.add_node() = node;
    try {
        // Inference assumes that a node has the inputs and attributes that its op requires.
        const onnx::OpSchema* schema =
            onnx::OpSchemaRegistry::Schema(node.op_type(), std::min(opset, newest_known_opset()));
        if (schema == nullptr) return outputs;
        schema->Verify(node);
        onnx::shape_inference::InferShapes(model);
    } catch (const std::exception&) {
        return outputs;
    }
    for (const onnx::ValueInfoProto& value : graph.value_info())
        outputs.at(std::stoul(value.name())) = known_from(value.type().tensor_type());
    // Releases of ONNX disagree on a last window that begins in the padding.
    const auto* pads = attribute_of(node, "pads");
    if (integer_attribute(node, "ceil_mode", 0) != 0 && pads != nullptr &&
        std::ranges::any_of(pads->ints(), [](int64_t each) { return each > 0; })) {
        for (Known& output : outputs) output.shape.reset();
    }
    return outputs;
}

}  // namespace bcast
