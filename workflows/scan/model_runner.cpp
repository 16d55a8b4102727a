#include "workflows/scan/model_runner.hpp"

#include <fmt/core.h>

#include "defects/staging.hpp"
#include "runners/protocol/model_call.hpp"
#include "runners/supervisor/machine.hpp"
#include "support/text.hpp"

namespace bcast {
namespace {

/// A model computes far more than a case of its size.
constexpr int64_t time_as_for_bytes = 500'000'000;
constexpr int copies_in_memory = 4;

int64_t bytes_of(const ModelGraph& graph, const std::vector<std::string>& tensors) {
    int64_t bytes = 0;
    for (const std::string& name : tensors)
        bytes += int64_t{sizeof(float)} * element_count(graph.known(name).shape.value_or(Shape()));
    return bytes;
}

}  // namespace

ModelRunner::ModelRunner(const Target& target, const RunOptions& options)
    : target_(target),
      memory_(options.memory > 0 ? options.memory : usable_memory()),
      worker_(target, options.worker),
      description_(worker_.describe()) {}

Reading ModelRunner::reading_for(const ModelGraph& graph) const {
    const Type device = precision_in(description_);
    return {info(device).digits < info(graph.precision).digits ? device : graph.precision, limits_in(description_)};
}

Ran ModelRunner::whole(const ModelGraph& graph, const Values& values) {
    // An adapter is given bytes, and could not find the weights.
    const bool needs_copy = target_.adapter && !graph.file.weight_files().empty();
    Ran ran = run(graph, {graph.file.outline(), graph.inputs, graph.outputs}, values,
                  needs_copy ? Path() : graph.file.path());
    if (ran.outcome.status != Status::wrong_type) return ran;
    // Sequences, maps and strings are a model's own business, but they keep its other outputs from being read.
    std::vector<std::string> numeric = graph.outputs;
    const auto is_of_other_kind = [&](const std::string& name) {
        return find_onnx_type(graph.known(name).type) == nullptr;
    };
    if (std::erase_if(numeric, is_of_other_kind) == 0) return ran;
    Ran readable = numeric.empty() ? Ran() : part(graph, numeric, {}, values);
    // The whole has run, so a refusal is the cut's doing.
    if (is_refusal(readable.outcome.status)) readable.outcome = {};
    readable.time = ran.time;
    return readable;
}

Ran ModelRunner::part(const ModelGraph& graph, const std::vector<std::string>& outputs, const Names& edges,
                      const Values& values) {
    Cut cut = cut_of(graph, outputs, edges);
    Ran ran = run(graph, cut, values, {});
    if (ran.outcome.status != Status::runtime_error) return ran;
    // Some engines insist on a shape for each output, and then do not heed it.
    bool lacked_one = false;
    for (onnx::ValueInfoProto& output : *cut.model.mutable_graph()->mutable_output()) {
        if (output.type().tensor_type().has_shape()) continue;
        declare_value(output, output.name(),
                      std::max<int>(output.type().tensor_type().elem_type(), onnx::TensorProto::FLOAT), Shape(4),
                      false);
        lacked_one = true;
    }
    return lacked_one ? run(graph, cut, values, {}) : ran;
}

Ran ModelRunner::run(const ModelGraph& graph, const Cut& cut, const Values& values, const Path& existing) {
    onnx::ModelProto model = cut.model;
    const int64_t weights = referred_bytes(model);
    const int64_t data = bytes_of(graph, cut.inputs) + bytes_of(graph, cut.outputs);
    if (copies_in_memory * (weights + data) > memory_) return {{Status::skipped, "too little memory"}};
    if ((existing.empty() && weights > largest_model_bytes) || data > largest_model_bytes)
        return {{Status::skipped, "it is past the limit of 2 GB for one file"}};
    const ScratchFolder folder;
    ModelCall call{(existing.empty() ? folder.path() / "model.onnx" : existing).string(), {}, {}};
    for (size_t i = 0; i < cut.inputs.size(); ++i) {
        const std::string& name = cut.inputs[i];
        const auto tensor = values.contains(name) ? values.at(name) : seeded_value(graph, name);
        if (!tensor)
            return {
                {Status::skipped, fmt::format("the input {} is not a tensor of numbers, or needs --input for its shape",
                                              one_line(name, 80))}};
        const bool is_renamed = graph.producer(name) >= 0;
        call.inputs.push_back({is_renamed ? model.graph().input(static_cast<int>(i)).name() : name, *tensor});
    }
    for (const onnx::ValueInfoProto& output : model.graph().output()) call.outputs.push_back(output.name());
    if (existing.empty()) write_file(call.file, graph.file.bytes_of(std::move(model)));
    write_call(folder.path(), call);
    const auto start = std::chrono::steady_clock::now();
    const Attempt attempt = worker_.attempt(std::array{Order{folder.path().native()}},
                                            time_as_for_bytes + 2 * (weights + data), Command::run_model);
    if (attempt.interrupted) throw Interrupted();
    Ran ran{attempt.only_outcome(), {}, std::chrono::steady_clock::now() - start};
    for (size_t i = 0; ran.gave_outputs() && i < cut.outputs.size(); ++i)
        ran.outputs[cut.outputs[i]] = read_output(folder.path(), i);
    return ran;
}

}  // namespace bcast
