#include "generators/model/model_file.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <cstring>
#include <fstream>
#include <protozero/pbf_reader.hpp>
#include <protozero/pbf_writer.hpp>

#include "semantics/shape.hpp"
#include "semantics/type.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace bcast {
namespace {

/// Shapes, axes and scales, which inference needs, are far smaller.
constexpr size_t largest_kept_tensor = 4096;
constexpr int deepest_nesting = 200;

/// The keys of a reference to a whole tensor message in the model's own file.
constexpr const char* own_offset = "bcast.offset";
constexpr const char* own_length = "bcast.length";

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

std::string reference_to(protozero::data_view bytes, const char* file_start) {
    onnx::TensorProto reference;
    reference.set_data_location(onnx::TensorProto::EXTERNAL);
    for (const auto& [key, number] :
         {std::pair<const char*, size_t>(own_offset, bytes.data() - file_start), {own_length, bytes.size()}}) {
        onnx::StringStringEntryProto& entry = *reference.add_external_data();
        entry.set_key(key);
        entry.set_value(std::to_string(number));
    }
    return reference.SerializeAsString();
}

std::string without_weights(protozero::data_view bytes, Message message, int depth, const char* file_start) {
    if (depth > deepest_nesting) throw protozero::exception();
    const bool is_weight = message == Message::tensor && bytes.size() > largest_kept_tensor;
    std::string kept;
    protozero::pbf_reader reader(bytes);
    for (const char* start = bytes.data(); reader.next(); start = reader.data().data()) {
        const uint32_t field = reader.tag();
        const Message inner = message_in(message, field);
        if (inner != Message::other && reader.wire_type() == protozero::pbf_wire_type::length_delimited) {
            protozero::pbf_writer(kept).add_message(field,
                                                    without_weights(reader.get_view(), inner, depth + 1, file_start));
            continue;
        }
        reader.skip();
        if (!is_weight || describes_tensor(field)) kept.append(start, reader.data().data());
    }
    return is_weight ? kept + reference_to(bytes, file_start) : kept;
}

std::optional<std::string> entry_of(const onnx::TensorProto& tensor, std::string_view key) {
    for (const auto& entry : tensor.external_data()) {
        if (entry.key() == key) return entry.value();
    }
    return std::nullopt;
}

int64_t number_of(const onnx::TensorProto& tensor, std::string_view key, int64_t otherwise) {
    const auto text = entry_of(tensor, key);
    return text ? parse_integer(*text).value_or(-1) : otherwise;
}

bool lies_in(const Path& file, const Path& folder) {
    const Path way = file.lexically_relative(folder);
    return !way.empty() && *way.begin() != "..";
}

using Visit = std::function<void(onnx::TensorProto&)>;
void visit_graph(onnx::GraphProto& graph, const Visit& visit);

void visit_nodes(google::protobuf::RepeatedPtrField<onnx::NodeProto>& nodes, const Visit& visit) {
    for (onnx::NodeProto& node : nodes) {
        for (onnx::AttributeProto& attribute : *node.mutable_attribute()) {
            if (attribute.has_t()) visit(*attribute.mutable_t());
            if (attribute.has_g()) visit_graph(*attribute.mutable_g(), visit);
            for (onnx::TensorProto& tensor : *attribute.mutable_tensors()) visit(tensor);
            for (onnx::GraphProto& graph : *attribute.mutable_graphs()) visit_graph(graph, visit);
            if (!attribute.has_sparse_tensor()) continue;
            visit(*attribute.mutable_sparse_tensor()->mutable_values());
            visit(*attribute.mutable_sparse_tensor()->mutable_indices());
        }
    }
}

void visit_graph(onnx::GraphProto& graph, const Visit& visit) {
    for (onnx::TensorProto& tensor : *graph.mutable_initializer()) visit(tensor);
    for (onnx::SparseTensorProto& sparse : *graph.mutable_sparse_initializer()) {
        visit(*sparse.mutable_values());
        visit(*sparse.mutable_indices());
    }
    visit_nodes(*graph.mutable_node(), visit);
}

}  // namespace

void for_each_tensor(onnx::ModelProto& model, const Visit& visit) {
    visit_graph(*model.mutable_graph(), visit);
    for (onnx::FunctionProto& function : *model.mutable_functions()) visit_nodes(*function.mutable_node(), visit);
}

int64_t referred_bytes(const onnx::TensorProto& tensor) {
    if (tensor.data_location() != onnx::TensorProto::EXTERNAL) return 0;
    const Shape shape(tensor.dims().begin(), tensor.dims().end());
    require_within_limits(shape);
    const TypeInfo* type = find_onnx_type(tensor.data_type());
    return number_of(tensor, own_length,
                     number_of(tensor, "length", element_count(shape) * (type != nullptr ? type->bytes : 1)));
}

int64_t referred_bytes(onnx::ModelProto& model) {
    int64_t bytes = 0;
    for_each_tensor(model, [&](const onnx::TensorProto& tensor) { bytes += referred_bytes(tensor); });
    return bytes;
}

ModelFile::ModelFile(const Path& file) : path_(absolute(file)) {
    const Descriptor descriptor(open(file.c_str(), O_RDONLY | O_CLOEXEC));
    struct stat status{};
    if (!descriptor || fstat(descriptor.get(), &status) != 0)
        throw InputError(fmt::format("cannot read {}: {}", file.string(), std::strerror(errno)));
    if (!S_ISREG(status.st_mode) || status.st_size == 0)
        throw InputError(fmt::format("{} is not an ONNX model: it is {}", file.string(),
                                     S_ISREG(status.st_mode) ? "empty" : "not a file"));
    size_ = static_cast<size_t>(status.st_size);
    void* mapped = mmap(nullptr, size_, PROT_READ, MAP_PRIVATE, descriptor.get(), 0);
    if (mapped == MAP_FAILED) throw InputError(fmt::format("cannot read {}: {}", file.string(), std::strerror(errno)));
    mapping_ = {static_cast<const char*>(mapped), [mapped, size = size_](const char*) { munmap(mapped, size); }};
    const protozero::data_view bytes(mapping_.get(), size_);

    // Every writer of models puts the IR version first.
    const bool begins_as_model = bytes.data()[0] == onnx::ModelProto::kIrVersionFieldNumber << 3;
    const auto refusal = [&] {
        return InputError(file.string() +
                          (begins_as_model ? " is a truncated or damaged ONNX model" : " is not an ONNX model"));
    };
    try {
        if (!outline_.ParseFromString(without_weights(bytes, Message::model, 0, bytes.data()))) throw refusal();
    } catch (const protozero::exception&) {
        throw refusal();
    }
    if (!outline_.has_graph() || outline_.opset_import().empty()) throw refusal();
    for_each_tensor(outline_, [&](const onnx::TensorProto& tensor) { check_reference(tensor); });
}

void ModelFile::check_reference(const onnx::TensorProto& tensor) {
    if (tensor.data_location() != onnx::TensorProto::EXTERNAL) return;
    const std::string name = one_line(tensor.name(), 80);
    const auto location = entry_of(tensor, "location");
    auto size = static_cast<int64_t>(size_);
    if (location) {
        const Path relative = Path(*location).lexically_normal();
        const Path file = path_.parent_path() / relative;
        // A download cache may link both the model and its weights into one other folder.
        const bool is_inside = relative.is_relative() && lies_in(relative, ".") &&
                               location->find('\0') == std::string::npos &&
                               (lies_in(weakly_canonical(file), canonical(path_.parent_path())) ||
                                lies_in(weakly_canonical(file), canonical(path_).parent_path()));
        if (!is_inside)
            throw InputError(fmt::format("the weights of '{}' are in {}, which is outside the model's folder", name,
                                         one_line(*location, 200)));
        if (!is_regular_file(file))
            throw InputError(fmt::format("the weights of '{}' are missing: there is no file {}", name,
                                         one_line(file.string(), 400)));
        weight_files_.insert(relative);
        size = static_cast<int64_t>(file_size(file));
    }
    const int64_t offset = location ? number_of(tensor, "offset", 0) : number_of(tensor, own_offset, -1);
    const int64_t length = referred_bytes(tensor);
    if (offset < 0 || length < 0 || length > size - std::min(offset, size))
        throw InputError(fmt::format("the weights of '{}' reach past the end of {}", name,
                                     one_line(location.value_or("the model"), 200)));
}

void ModelFile::fill(onnx::TensorProto& tensor) const {
    if (tensor.data_location() != onnx::TensorProto::EXTERNAL) return;
    const int64_t length = referred_bytes(tensor);
    if (const auto location = entry_of(tensor, "location")) {
        std::ifstream file(path_.parent_path() / Path(*location).lexically_normal(), std::ios::binary);
        tensor.mutable_raw_data()->resize(length);
        if (!file.seekg(number_of(tensor, "offset", 0)).read(tensor.mutable_raw_data()->data(), length))
            throw InputError("cannot read the weights in " + one_line(*location, 200));
        tensor.clear_external_data();
        tensor.clear_data_location();
        return;
    }
    onnx::TensorProto whole;
    const bool is_read =
        whole.ParseFromArray(mapping_.get() + number_of(tensor, own_offset, 0), static_cast<int>(length));
    // Such a reference was never checked.
    if (!is_read || whole.data_location() == onnx::TensorProto::EXTERNAL)
        throw InputError(fmt::format("the tensor '{}' is damaged", one_line(tensor.name(), 80)));
    whole.set_name(tensor.name());
    *whole.mutable_dims() = tensor.dims();
    tensor = std::move(whole);
}

std::string ModelFile::bytes_of(onnx::ModelProto model, bool keep_external) const {
    for_each_tensor(model, [&](onnx::TensorProto& tensor) {
        if (!keep_external || !entry_of(tensor, "location")) fill(tensor);
    });
    return model.SerializeAsString();
}

}  // namespace bcast
