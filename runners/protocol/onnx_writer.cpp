#include "runners/protocol/onnx_writer.hpp"

#include <cstring>
#include <protozero/pbf_reader.hpp>
#include <protozero/pbf_writer.hpp>

#include "runners/engine.hpp"

// Engines bring their own libprotobuf, which a second copy would clash with. Field numbers are from onnx.proto.
namespace bcast {
namespace {

using Writer = protozero::pbf_writer;

/// The newest that every supported release loads, unless the opset came with a later one.
int64_t ir_version_for(int opset) {
    return opset < 23 ? 8 : 11;
}

namespace model_field {
enum : uint8_t { ir_version = 1, producer_name = 2, graph = 7, opset_import = 8 };
}
namespace opset_field {
enum : uint8_t { domain = 1, version = 2 };
}
namespace graph_field {
enum : uint8_t { node = 1, name = 2, initializer = 5, input = 11, output = 12 };
}
namespace node_field {
enum : uint8_t { input = 1, output = 2, name = 3, op_type = 4, attribute = 5, domain = 7 };
}
namespace attribute_field {
enum : uint8_t { name = 1, f = 2, i = 3, s = 4, ints = 8, type = 20 };
}
namespace attribute_type {
enum : uint8_t { real = 1, integer = 2, text = 3, integers = 7 };
}
namespace tensor_field {
enum : uint8_t { dims = 1, data_type = 2, name = 8, raw_data = 9 };
}
namespace value_field {
enum : uint8_t { name = 1, type = 2, tensor_type = 1, elem_type = 1, shape = 2, dim = 1, dim_value = 1, dim_param = 2 };
}

void write_tensor(Writer& writer, std::string_view name, const Tensor& tensor) {
    for (const int64_t extent : tensor.shape) writer.add_int64(tensor_field::dims, extent);
    writer.add_int32(tensor_field::data_type, info(tensor.type).onnx_code);
    writer.add_string(tensor_field::name, name.data(), name.size());
    writer.add_bytes(tensor_field::raw_data, reinterpret_cast<const char*>(tensor.data.get()), tensor.bytes().size());
}

/// In a declared shape, an extent that is open. One below that is open too, and named after the value that it will
/// have.
constexpr int64_t symbolic = -1;

Shape declared_shape(const Case& item, const NamedTensor& input) {
    Shape shape = input.tensor.shape;
    // The length of Expand's shape operand is a rank, and ranks never change.
    if (item.keys.empty() || (item.op->form == Form::stretch && input.name == "b")) return shape;
    if (item.has("then")) return Shape(shape.size(), symbolic);
    const size_t open = !item.has("declared") ? 0 : item.key("declared") == "partly" ? 1 : shape.size();
    for (size_t axis = 0; axis < std::min(open, shape.size()); ++axis) shape[axis] = symbolic - 1 - shape[axis];
    return shape;
}

void write_value(Writer value, const std::string& name, Type type, const Shape& shape) {
    value.add_string(value_field::name, name);
    Writer kind(value, value_field::type);
    Writer tensor(kind, value_field::tensor_type);
    tensor.add_int32(value_field::elem_type, info(type).onnx_code);
    // A nested writer drops an empty message, and a scalar's shape must be there.
    if (shape.empty()) return tensor.add_message(value_field::shape, "", 0);
    Writer dims(tensor, value_field::shape);
    for (size_t axis = 0; axis < shape.size(); ++axis) {
        Writer dim(dims, value_field::dim);
        if (shape[axis] == symbolic) {
            dim.add_string(value_field::dim_param, name + '_' + std::to_string(axis));
        } else if (shape[axis] < symbolic) {
            dim.add_string(value_field::dim_param, 'n' + std::to_string(symbolic - 1 - shape[axis]));
        } else {
            dim.add_int64(value_field::dim_value, shape[axis]);
        }
    }
}

void write_attribute(Writer writer, const Attribute& attribute) {
    writer.add_string(attribute_field::name, attribute.name);
    if (const auto* integer = std::get_if<int64_t>(&attribute.value)) {
        writer.add_int64(attribute_field::i, *integer);
        writer.add_enum(attribute_field::type, attribute_type::integer);
    } else if (const auto* real = std::get_if<float>(&attribute.value)) {
        writer.add_float(attribute_field::f, *real);
        writer.add_enum(attribute_field::type, attribute_type::real);
    } else if (const auto* text = std::get_if<std::string>(&attribute.value)) {
        writer.add_string(attribute_field::s, *text);
        writer.add_enum(attribute_field::type, attribute_type::text);
    } else {
        for (const int64_t each : std::get<std::vector<int64_t>>(attribute.value))
            writer.add_int64(attribute_field::ints, each);
        writer.add_enum(attribute_field::type, attribute_type::integers);
    }
}

void write_trial(Writer& graph, const Trial& trial, const std::string& suffix) {
    const std::string output = std::string(output_name) + suffix;
    for (const Node& node : trial.graph.nodes) {
        Writer writer(graph, graph_field::node);
        for (const std::string& input : node.inputs) writer.add_string(node_field::input, input + suffix);
        writer.add_string(node_field::output, &node == &trial.graph.nodes.back() ? output : node.name + suffix);
        writer.add_string(node_field::name, node.name + suffix);
        writer.add_string(node_field::op_type, node.op.data(), node.op.size());
        if (!node.domain.empty()) writer.add_string(node_field::domain, node.domain.data(), node.domain.size());
        for (const Attribute& attribute : node.attributes) write_attribute({writer, node_field::attribute}, attribute);
    }
    for (const NamedTensor& constant : trial.graph.constants) {
        Writer writer(graph, graph_field::initializer);
        write_tensor(writer, constant.name + suffix, constant.tensor);
    }
    for (const NamedTensor& input : trial.graph.inputs) {
        write_value({graph, graph_field::input}, input.name + suffix, input.tensor.type,
                    declared_shape(*trial.item, input));
    }
    const Shape open(trial.graph.output_rank, symbolic);
    write_value({graph, graph_field::output}, output, trial.graph.output_type, open);
}

}  // namespace

std::string name_suffix(size_t index, size_t count) {
    return count == 1 ? "" : "." + std::to_string(index);
}

void require_onnx_types(const Case& item) {
    if (item.has_mixed_types() && !contains(item.op->onnx_second_types, item.operands.back().type)) {
        throw NotApplicable("ONNX does not mix these types");
    }
}

std::string onnx_model(std::span<const Trial> trials) {
    std::string bytes;
    bytes.reserve(256 * trials.size());
    Writer model(bytes);
    model.add_int64(model_field::ir_version, ir_version_for(trials.front().graph.opset));
    model.add_string(model_field::producer_name, "bcast");
    {
        Writer graph(model, model_field::graph);
        graph.add_string(graph_field::name, "bcast");
        for (size_t i = 0; i < trials.size(); ++i) write_trial(graph, trials[i], name_suffix(i, trials.size()));
    }
    {
        Writer opset(model, model_field::opset_import);
        opset.add_string(opset_field::domain, "");
        opset.add_int64(opset_field::version, trials.front().graph.opset);
    }
    for (const Node& node : trials.front().graph.nodes) {
        if (node.domain.empty()) continue;
        Writer opset(model, model_field::opset_import);
        opset.add_string(opset_field::domain, node.domain.data(), node.domain.size());
        opset.add_int64(opset_field::version, 1);
    }
    return bytes;
}

std::string onnx_tensor(std::string_view name, const Tensor& tensor) {
    std::string bytes;
    Writer writer(bytes);
    write_tensor(writer, name, tensor);
    return bytes;
}

NamedTensor parse_onnx_tensor(std::string_view bytes) {
    protozero::pbf_reader reader(bytes.data(), bytes.size());
    Shape shape;
    while (reader.next() && reader.tag() == tensor_field::dims) shape.push_back(reader.get_int64());
    const TypeInfo* type = find_onnx_type(reader.get_int32());
    std::string name = reader.next() ? reader.get_string() : "";
    const protozero::data_view data = reader.next() ? reader.get_view() : protozero::data_view();
    if (type == nullptr || static_cast<int64_t>(data.size()) != element_count(shape) * type->bytes)
        throw std::runtime_error("a tensor's data does not fit its shape");
    const Tensor tensor = Tensor::allocate(type->type, std::move(shape));
    std::memcpy(tensor.data.get(), data.data(), data.size());
    return {std::move(name), tensor};
}

}  // namespace bcast
