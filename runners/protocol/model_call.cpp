#include "runners/protocol/model_call.hpp"

#include <protozero/pbf_reader.hpp>
#include <protozero/pbf_writer.hpp>

#include "runners/protocol/onnx_writer.hpp"

namespace bcast {
namespace {

enum Field : uint8_t { file = 1, input, output };

Path output_file(const Path& folder, size_t position) {
    return folder / ("output_" + std::to_string(position) + ".pb");
}

}  // namespace

void write_call(const Path& folder, const ModelCall& call) {
    std::string bytes;
    protozero::pbf_writer writer(bytes);
    writer.add_string(file, call.file);
    for (const auto& [name, tensor] : call.inputs) writer.add_message(input, onnx_tensor(name, tensor));
    for (const std::string& name : call.outputs) writer.add_string(output, name);
    write_file(folder / "call.pb", bytes);
}

ModelCall read_call(const Path& folder) {
    const std::string bytes = read_bytes(folder / "call.pb");
    ModelCall call;
    for (protozero::pbf_reader reader(bytes); reader.next();) {
        const uint32_t field = reader.tag();
        const std::string value = reader.get_string();
        if (field == file) call.file = value;
        if (field == input) call.inputs.push_back(parse_onnx_tensor(value));
        if (field == output) call.outputs.push_back(value);
    }
    return call;
}

void write_output(const Path& folder, size_t position, const Tensor& tensor) {
    write_file(output_file(folder, position), onnx_tensor("", tensor));
}

Tensor read_output(const Path& folder, size_t position) {
    return parse_onnx_tensor(read_bytes(output_file(folder, position))).tensor;
}

}  // namespace bcast
