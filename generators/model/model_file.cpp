#include "generators/model/model_file.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <cstring>
#include <protozero/pbf_reader.hpp>
#include <protozero/pbf_writer.hpp>

#include "support/error.hpp"

namespace bcast {
namespace {

/// Shapes, axes and scales, which inference needs, are far smaller.
constexpr size_t largest_kept_tensor = 4096;
constexpr int deepest_nesting = 200;

enum class Message : uint8_t { other, model, function, graph, node, attribute, sparse_tensor, tensor };

Message message_in(Message parent, uint32_t field) {
    using onnx::AttributeProto, onnx::GraphProto, onnx::ModelProto;
    const auto is = [&](Message message, int number) {
        return parent == message && field == static_cast<uint32_t>(number);
    };
    if (is(Message::model, ModelProto::kFunctionsFieldNumber)) return Message::function;
    if (is(Message::model, ModelProto::kGraphFieldNumber) || is(Message::attribute, AttributeProto::kGFieldNumber))
        return Message::graph;
    if (is(Message::graph, GraphProto::kNodeFieldNumber) ||
        is(Message::function, onnx::FunctionProto::kNodeFieldNumber))
        return Message::node;
    if (is(Message::node, onnx::NodeProto::kAttributeFieldNumber)) return Message::attribute;
    if (is(Message::graph, GraphProto::kSparseInitializerFieldNumber)) return Message::sparse_tensor;
    if (is(Message::graph, GraphProto::kInitializerFieldNumber) ||
        is(Message::attribute, AttributeProto::kTFieldNumber) ||
        is(Message::sparse_tensor, onnx::SparseTensorProto::kValuesFieldNumber) ||
        is(Message::sparse_tensor, onnx::SparseTensorProto::kIndicesFieldNumber)) {
        return Message::tensor;
    }
    return Message::other;
}

bool describes_tensor(uint32_t field) {
    using onnx::TensorProto;
    return field == TensorProto::kDimsFieldNumber || field == TensorProto::kDataTypeFieldNumber ||
           field == TensorProto::kNameFieldNumber;
}

std::string without_weights(protozero::data_view bytes, Message message, int depth) {
    if (depth > deepest_nesting) throw protozero::exception();
    const bool is_weight = message == Message::tensor && bytes.size() > largest_kept_tensor;
    std::string kept;
    protozero::pbf_reader reader(bytes);
    for (const char* start = bytes.data(); reader.next(); start = reader.data().data()) {
        const uint32_t field = reader.tag();
        const Message inner = message_in(message, field);
        if (inner != Message::other && reader.wire_type() == protozero::pbf_wire_type::length_delimited) {
            protozero::pbf_writer(kept).add_message(field, without_weights(reader.get_view(), inner, depth + 1));
            continue;
        }
        reader.skip();
        if (!is_weight || describes_tensor(field)) kept.append(start, reader.data().data());
    }
    if (is_weight)
        protozero::pbf_writer(kept).add_enum(onnx::TensorProto::kDataLocationFieldNumber, onnx::TensorProto::EXTERNAL);
    return kept;
}

}  // namespace

onnx::ModelProto read_model_outline(const Path& file) {
    const Descriptor descriptor(open(file.c_str(), O_RDONLY | O_CLOEXEC));
    struct stat status {};
    if (!descriptor || fstat(descriptor.get(), &status) != 0)
        throw InputError(fmt::format("cannot read {}: {}", file.string(), std::strerror(errno)));
    if (!S_ISREG(status.st_mode) || status.st_size == 0)
        throw InputError(fmt::format("{} is not an ONNX model: it is {}", file.string(),
                                     S_ISREG(status.st_mode) ? "empty" : "not a file"));
    const auto size = static_cast<size_t>(status.st_size);
    const auto unmap = [size](void* address) { munmap(address, size); };
    const std::unique_ptr<void, decltype(unmap)> mapping(
        mmap(nullptr, size, PROT_READ, MAP_PRIVATE, descriptor.get(), 0), unmap);
    if (mapping.get() == MAP_FAILED)
        throw InputError(fmt::format("cannot read {}: {}", file.string(), std::strerror(errno)));
    const protozero::data_view bytes(static_cast<const char*>(mapping.get()), size);

    // Every writer of models puts the IR version first.
    const bool begins_as_model = bytes.data()[0] == onnx::ModelProto::kIrVersionFieldNumber << 3;
    const auto refusal = [&] {
        return InputError(file.string() +
                          (begins_as_model ? " is a truncated or damaged ONNX model" : " is not an ONNX model"));
    };
    onnx::ModelProto model;
    try {
        if (!model.ParseFromString(without_weights(bytes, Message::model, 0))) throw refusal();
    } catch (const protozero::exception&) {
        throw refusal();
    }
    if (!model.has_graph() || model.opset_import().empty()) throw refusal();
    return model;
}

}  // namespace bcast
