#include "generators/model/cut.hpp"

#include <fmt/core.h>

#include "support/hash.hpp"

namespace bcast {
namespace {

/// A spelled-out layer normalisation has nine nodes. A path may have one layer with weights, and a few nodes more.
constexpr int reach = 10;
constexpr int cost_of_weights = 6;

/// An optimiser may tell such constants apart by their values.
constexpr size_t largest_telling_constant = 64;

class Cutter {
public:
    Cutter(const ModelGraph& graph, const Names& edges)
        : graph_(graph), edges_(edges), part_(*cut_.model.mutable_graph()) {
        // Before version 4, every initializer had to be an input too.
        cut_.model.set_ir_version(std::max<int64_t>(graph.model.ir_version(), 4));
        // An engine may read an op otherwise for one exporter.
        cut_.model.set_producer_name(graph.model.producer_name());
        cut_.model.set_producer_version(graph.model.producer_version());
        *cut_.model.mutable_opset_import() = graph.model.opset_import();
        part_.set_name("part");
    }

    Cut run(const std::vector<std::string>& outputs) {
        for (const int position : ancestors(graph_, outputs, edges_)) add_node(position);
        for (const std::string& name : outputs) add_output(name);
        cut_.outputs = outputs;
        return std::move(cut_);
    }

private:
    void add_node(int position) {
        const onnx::NodeProto& node = graph_.model.graph().node(position);
        if (node.output().empty() || !defined_.insert("node " + node.output(0)).second) return;
        for (const std::string& name : graph_.reads(position)) provide(name);
        for (std::string& output : *(*part_.add_node() = node).mutable_output()) {
            if (edges_.contains(output)) output += "_unused";
            defined_.insert(output);
        }
    }

    void provide(const std::string& name) {
        if (name.empty() || !defined_.insert(name).second) return;
        const onnx::GraphProto& whole = graph_.model.graph();
        if (edges_.contains(name)) return add_edge(name);
        if (const onnx::TensorProto* tensor = graph_.initializer(name)) return void(*part_.add_initializer() = *tensor);
        if (graph_.producer(name) >= 0) {
            // A scale that only the cut's own quantising needs.
            for (const int position : ancestors(graph_, {name}, edges_)) add_node(position);
            return;
        }
        for (const onnx::SparseTensorProto& sparse : whole.sparse_initializer()) {
            if (sparse.values().name() == name) return void(*part_.add_sparse_initializer() = sparse);
        }
        for (const onnx::ValueInfoProto& input : whole.input()) {
            if (input.name() == name) *part_.add_input() = input, cut_.inputs.push_back(name);
        }
    }

    int real_type(const std::string& name) const {
        const Quantisation* quantisation = graph_.quantisation(name);
        return graph_.known(quantisation != nullptr ? quantisation->scale : name).type;
    }

    void convert(const char* op, const std::string& from, const std::string& to, const Quantisation& quantisation) {
        provide(quantisation.scale);
        provide(quantisation.zero);
        onnx::NodeProto& node = *part_.add_node();
        node.set_op_type(op);
        node.set_name(to + "_node");
        node.add_input(from);
        node.add_input(quantisation.scale);
        if (!quantisation.zero.empty()) node.add_input(quantisation.zero);
        node.add_output(to);
    }

    void add_edge(const std::string& name) {
        const Quantisation* quantisation = graph_.quantisation(name);
        const std::string fed = quantisation != nullptr ? name + "_as_fed" : name;
        declare_value(*part_.add_input(), fed, real_type(name), graph_.known(name).shape, true);
        cut_.inputs.push_back(name);
        if (quantisation != nullptr) convert("QuantizeLinear", fed, name, *quantisation);
    }

    void add_output(const std::string& name) {
        provide(name);
        const Quantisation* quantisation = graph_.quantisation(name);
        const std::string read = quantisation != nullptr ? name + "_as_read" : name;
        if (quantisation != nullptr) convert("DequantizeLinear", name, read, *quantisation);
        declare_value(*part_.add_output(), read, real_type(name), graph_.known(name).shape, false);
    }

    const ModelGraph& graph_;
    const Names& edges_;
    Cut cut_;
    onnx::GraphProto& part_;
    Names defined_;
};

int cost_of(const onnx::NodeProto& node) {
    const std::string& op = node.op_type();
    if (op.ends_with("uantizeLinear")) return 0;
    const auto has = [&](const char* word) { return op.contains(word); };
    return has("Conv") || has("MatMul") || has("Gemm") || has("Gather") ? cost_of_weights : 1;
}

}  // namespace

void declare_value(onnx::ValueInfoProto& value, const std::string& name, int type, const std::optional<Shape>& shape,
                   bool is_fixed) {
    value.set_name(name);
    if (type == 0) return;
    onnx::TypeProto::Tensor& tensor = *value.mutable_type()->mutable_tensor_type();
    tensor.set_elem_type(type);
    if (!shape) return;
    tensor.mutable_shape();
    for (size_t axis = 0; axis < shape->size(); ++axis) {
        auto& dim = *tensor.mutable_shape()->add_dim();
        is_fixed ? dim.set_dim_value((*shape)[axis]) : dim.set_dim_param(fmt::format("{}_{}", name, axis));
    }
}

std::vector<int> ancestors(const ModelGraph& graph, const std::vector<std::string>& tensors, const Names& edges) {
    std::set<int> found;
    for (std::vector<std::string> open = tensors; !open.empty();) {
        const int position = edges.contains(open.back()) ? -1 : graph.producer(open.back());
        open.pop_back();
        if (position >= 0 && found.insert(position).second)
            open.insert(open.end(), graph.reads(position).begin(), graph.reads(position).end());
    }
    return {found.begin(), found.end()};
}

Cut cut_of(const ModelGraph& graph, const std::vector<std::string>& outputs, const Names& edges) {
    return Cutter(graph, edges).run(outputs);
}

Names edges_near(const ModelGraph& graph, const Site& site, const Names& stops) {
    // By position, descending, so that every reader of a node comes before it and leaves it the most reach.
    std::map<int, int, std::greater<>> open;
    const auto ask_for = [&](const std::string& name, int reach_left) {
        if (const int position = graph.producer(name); position >= 0 && !stops.contains(name))
            open[position] = std::max(open[position], reach_left);
    };
    Names edges = stops;
    Names wanted(site.operands.begin(), site.operands.end());
    for (const std::string& name : site.operands) ask_for(name, reach);
    for (const auto& [position, reach_left] : open) {
        const onnx::NodeProto& node = graph.model.graph().node(position);
        const int left = reach_left - cost_of(node);
        const auto can_be_fed = [&](const std::string& name) { return !wanted.contains(name) || graph.is_real(name); };
        if (left < 0 && std::ranges::all_of(node.output(), can_be_fed)) {
            std::ranges::copy_if(node.output(), std::inserter(edges, edges.end()),
                                 [&](const std::string& name) { return wanted.contains(name); });
            continue;
        }
        for (const std::string& name : graph.reads(position))
            wanted.insert(name), ask_for(name, node.op_type() == "Shape" ? 0 : left);
    }
    return edges;
}

uint64_t likeness_of(const Cut& cut) {
    onnx::ModelProto model = cut.model;
    onnx::GraphProto& graph = *model.mutable_graph();
    std::map<std::string, std::string> numbers;
    const auto rename = [&](std::string& name) {
        name = numbers.emplace(name, std::to_string(numbers.size())).first->second;
    };
    for (onnx::NodeProto& node : *graph.mutable_node()) {
        node.clear_name();
        node.clear_doc_string();
        node.DiscardUnknownFields();
        for (std::string& name : *node.mutable_input()) rename(name);
        for (std::string& name : *node.mutable_output()) rename(name);
    }
    for (onnx::ValueInfoProto& input : *graph.mutable_input()) rename(*input.mutable_name());
    graph.clear_output();
    for_each_tensor(model, [&](onnx::TensorProto& tensor) {
        tensor.clear_name();
        tensor.clear_external_data();
        if (tensor.raw_data().size() > largest_telling_constant) tensor.clear_raw_data();
    });
    return hash_text(model.SerializeAsString());
}

}  // namespace bcast
