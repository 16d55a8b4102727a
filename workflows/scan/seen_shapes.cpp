#include "workflows/scan/seen_shapes.hpp"

#include <algorithm>

namespace bcast {
namespace {

/// Those of other nodes follow from these.
bool may_lose_shape(const ModelGraph& graph, const onnx::NodeProto& node) {
    const auto is_real_valued = [&](const std::string& name) {
        const TypeInfo* type = find_onnx_type(graph.known(name).type);
        return name.empty() || (type != nullptr && is_float(type->type));
    };
    const auto has_shape = [&](const std::string& name) { return name.empty() || graph.known(name).shape; };
    return !is_onnx_domain(node.domain()) || node.op_type() == "Resize" || node.op_type() == "Upsample" ||
           !std::ranges::all_of(node.input(), is_real_valued) || std::ranges::all_of(node.input(), has_shape);
}

}  // namespace

std::unique_ptr<ModelGraph> with_seen_shapes(const ModelGraph& graph, ModelRunner& runner, const Values& inputs) {
    std::vector<std::string> operands;
    for (const Site& site : graph.sites) {
        if (!graph.known(site.result).shape) operands.push_back(site.result);
    }
    std::vector<std::string> wanted;
    for (const int position : ancestors(graph, operands, {})) {
        const onnx::NodeProto& node = graph.model.graph().node(position);
        for (const std::string& name : node.output()) {
            const Known& known = graph.known(name);
            const TypeInfo* type = find_onnx_type(known.type);
            if (!name.empty() && !known.shape && (type == nullptr || is_float(type->type)) &&
                may_lose_shape(graph, node))
                wanted.push_back(name);
        }
    }
    const Values seen = wanted.empty() ? Values() : runner.part(graph, wanted, {}, inputs).outputs;
    if (seen.empty()) return nullptr;
    onnx::ModelProto model = graph.model;
    for (const auto& [name, tensor] : seen) {
        const bool may_be_vector = tensor.shape.size() == 2 && std::ranges::contains(tensor.shape, 1);
        if (may_be_vector && runner.reading_for(graph).limits.at_least_2d) continue;
        declare_value(*model.mutable_graph()->add_value_info(), name, info(tensor.type).onnx_code, tensor.shape, true);
    }
    return std::make_unique<ModelGraph>(graph.file, std::move(model), graph.extents);
}

}  // namespace bcast
