#include "generators/model/model_graph.hpp"

#include <algorithm>
#include <cmath>

#include "generators/model/node_order.hpp"
#include "generators/model/other_ops.hpp"

namespace bcast {
namespace {

/// Shapes and axes may be in a file of weights too.
constexpr int64_t largest_inferred_from = 4096;

onnx::ModelProto with_small_tensors(const ModelFile& file, onnx::ModelProto model) {
    for_each_tensor(model, [&](onnx::TensorProto& tensor) {
        if (referred_bytes(tensor) <= largest_inferred_from) file.fill(tensor);
    });
    return model;
}

std::string input_of(const onnx::NodeProto& node, int position) {
    return position < node.input_size() ? node.input(position) : "";
}

}  // namespace

ModelGraph::ModelGraph(const ModelFile& source, onnx::ModelProto flat, Extents given)
    : file(source), model(with_small_tensors(source, std::move(flat))), extents(std::move(given)) {
    const onnx::GraphProto& graph = model.graph();
    for (int i = 0; i < graph.initializer_size(); ++i) initializers_[graph.initializer(i).name()] = i;
    for (int i = 0; i < graph.node_size(); ++i) {
        for (const std::string& output : graph.node(i).output()) producers_[output] = i;
    }
    producers_.erase("");
    known_ = walk_model(model, extents, [&](const VisitedNode& visited) {
        nodes.push_back(describe_node(visited));
        if (visited.position >= 0 && visited.broadcasting.op != nullptr && !nodes.back().stretches_nothing)
            add_site(visited);
    });
    for (const onnx::ValueInfoProto& input : graph.input()) {
        if (!known(input.name()).constant) inputs.push_back(input.name());
    }
    for (const onnx::ValueInfoProto& output : graph.output()) outputs.push_back(output.name());
    for (const auto& [name, value] : known_) {
        const TypeInfo* type = find_onnx_type(value.type);
        if (type != nullptr && is_float(type->type) && type->digits < info(precision).digits) precision = type->type;
    }
    index_nodes();
}

void ModelGraph::add_site(const VisitedNode& visited) {
    Site site{nodes.size() - 1, visited.position, visited.node, visited.broadcasting.op, {}, visited.node.output(0)};
    for (const int position : visited.broadcasting.positions) site.operands.push_back(visited.node.input(position));
    const auto is_dequantised = [](const Known* each) {
        return !each->producers.empty() && each->producers.back() == "DequantizeLinear";
    };
    const onnx::NodeProto* next = visited.consumer;
    if (next != nullptr && next->op_type() == "QuantizeLinear" && next->output_size() == 1 &&
        visited.inputs.size() > 1 && is_dequantised(visited.inputs[0]))
        site.result = next->output(0);
    sites.push_back(std::move(site));
}

void ModelGraph::index_nodes() {
    const auto note = [&](const std::string& tensor, const onnx::NodeProto& node, int scale) {
        const Known& value = known(input_of(node, scale));
        if (value.data && element_count(*value.shape) == 1)
            quantisations_.emplace(tensor, Quantisation{node.input(scale), input_of(node, scale + 1)});
    };
    for (const onnx::NodeProto& node : model.graph().node()) {
        const int position = static_cast<int>(reads_.size());
        reads_.push_back(reads_of(node));
        for (const int input : quantised_inputs(node)) {
            note(node.input(input), node, input + 1);
            dequantisers_.emplace(node.input(input), std::pair(position, input));
        }
        if (node.output().empty()) continue;
        const auto broadcasting = broadcasting_of(node);
        if (node.op_type() == "QuantizeLinear") note(node.output(0), node, 1);
        if (broadcasting && broadcasting->is_qlinear) note(node.output(0), node, 6);
        has_quantised = has_quantised || node.op_type().ends_with("QuantizeLinear");
    }
    for (Site& site : sites) {
        if (quantisation(site.result) == nullptr) site.result = site.node.output(0);
    }
}

const Known& ModelGraph::known(const std::string& tensor) const {
    static const Known unknown;
    const auto found = known_.find(tensor);
    return found == known_.end() ? unknown : found->second;
}

int ModelGraph::producer(const std::string& tensor) const {
    const auto found = producers_.find(tensor);
    return found == producers_.end() ? -1 : found->second;
}

const onnx::TensorProto* ModelGraph::initializer(const std::string& tensor) const {
    const auto found = initializers_.find(tensor);
    return found == initializers_.end() ? nullptr : &model.graph().initializer(found->second);
}

const Quantisation* ModelGraph::quantisation(const std::string& tensor) const {
    const auto found = quantisations_.find(tensor);
    return found == quantisations_.end() ? nullptr : &found->second;
}

std::optional<Tensor> ModelGraph::stored(const std::string& tensor) const {
    if (known(tensor).data) return tensor_of(*known(tensor).data);
    const onnx::TensorProto* found = initializer(tensor);
    for (int position = producer(tensor); found == nullptr && position >= 0;) {
        const onnx::NodeProto& node = model.graph().node(position);
        if (const auto* value = attribute_of(node, "value"); value != nullptr && node.op_type() == "Constant")
            found = &value->t();
        if (node.op_type() != "Identity") break;
        found = initializer(input_of(node, 0));
        position = producer(input_of(node, 0));
    }
    if (found == nullptr || referred_bytes(*found) > largest_model_bytes) return std::nullopt;
    onnx::TensorProto whole = *found;
    file.fill(whole);
    return tensor_of(whole);
}

std::optional<Tensor> ModelGraph::dequantised(const onnx::NodeProto& node, int position, int64_t axis) const {
    const auto data = stored(node.input(position));
    const auto scale = stored(input_of(node, position + 1));
    const auto zero = input_of(node, position + 2).empty() ? scalar_of(Type::f32, 0) : stored(node.input(position + 2));
    if (!data || !scale || !zero || scale->shape.size() > 1 || scale->size() == 0 || zero->size() == 0)
        return std::nullopt;
    const int64_t inner = element_count(axes_of(data->shape, (axis < 0 ? axis + std::ssize(data->shape) : axis) + 1));
    return tabulate(Type::f32, data->shape, [&](int64_t i) {
        return (data->at(i) - zero->at(i / inner % zero->size())) * scale->at(i / inner % scale->size());
    });
}

std::optional<Tensor> ModelGraph::constant(const std::string& tensor) const {
    if (!known(tensor).constant) return std::nullopt;
    if (const auto found = dequantisers_.find(tensor); found != dequantisers_.end())
        return dequantised(model.graph().node(found->second.first), found->second.second, -1);
    const onnx::NodeProto* node = producer(tensor) < 0 ? nullptr : &model.graph().node(producer(tensor));
    if (node != nullptr && node->op_type() == "DequantizeLinear" && node->input_size() > 1)
        return dequantised(*node, 0, integer_attribute(*node, "axis", 1));
    return stored(tensor);
}

double ModelGraph::step(const std::string& tensor) const {
    const Quantisation* found = quantisation(tensor);
    if (const int position = producer(tensor);
        position >= 0 && model.graph().node(position).op_type() == "DequantizeLinear")
        found = quantisation(input_of(model.graph().node(position), 0));
    return found == nullptr ? 0 : static_cast<double>(stored(found->scale).value().at(0));
}

std::pair<double, double> ModelGraph::limits(const std::string& tensor) const {
    const auto zero = stored(quantisation(tensor)->zero);
    const Type type = zero ? zero->type : known(tensor).type == onnx::TensorProto::INT8 ? Type::i8 : Type::u8;
    const double count = std::ldexp(1.0, info(type).digits);
    const double offset = zero && zero->size() > 0 ? static_cast<double>(zero->at(0)) : 0;
    return {((has_sign(type) ? -count : 0) - offset) * step(tensor), (count - 1 - offset) * step(tensor)};
}

bool ModelGraph::is_real(const std::string& tensor) const {
    const Known& value = known(tensor);
    const TypeInfo* type = find_onnx_type(value.type);
    return !value.constant && value.shape && type != nullptr &&
           (is_float(type->type) || quantisation(tensor) != nullptr);
}

}  // namespace bcast
