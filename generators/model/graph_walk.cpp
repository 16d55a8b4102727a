#include "generators/model/graph_walk.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "generators/model/folding.hpp"
#include "generators/model/functions.hpp"
#include "generators/model/other_ops.hpp"

namespace bcast {
namespace {

using Nodes = google::protobuf::RepeatedPtrField<onnx::NodeProto>;

/// The values of one graph.
struct Scope {
    const Scope* outer;
    std::string path;
    int opset;
    KnownValues values = {};
    std::unordered_map<std::string, const onnx::ValueInfoProto*> declared = {};

    const Known& operator[](const std::string& name) const {
        static const Known unknown;
        const auto found = values.find(name);
        return found != values.end() ? found->second : outer != nullptr ? (*outer)[name] : unknown;
    }
};

class Walk {
public:
    Walk(const Extents& extents, const std::function<void(const VisitedNode&)>& report)
        : extents_(extents), report_(report) {}

    /// Returns the graph's outputs. Inputs that `arguments` does not give are as declared.
    std::vector<Known> graph(const onnx::GraphProto& graph, Scope& scope, const std::vector<Known>& arguments) {
        for (int i = 0; i < graph.input_size(); ++i) {
            const bool given = i < std::ssize(arguments) && arguments[i].shape;
            scope.values[graph.input(i).name()] =
                given ? Known{arguments[i].type, arguments[i].shape} : as_declared(graph.input(i));
        }
        for (const onnx::TensorProto& tensor : graph.initializer()) scope.values[tensor.name()] = known_from(tensor);
        for (const onnx::SparseTensorProto& sparse : graph.sparse_initializer()) {
            onnx::TensorProto dense;
            dense.set_data_type(sparse.values().data_type());
            *dense.mutable_dims() = sparse.dims();
            scope.values[sparse.values().name()] = known_from(dense);
        }
        for (const auto* list : {&graph.value_info(), &graph.output()}) {
            for (const onnx::ValueInfoProto& value : *list) scope.declared[value.name()] = &value;
        }
        nodes(graph.node(), scope);
        std::vector<Known> outputs;
        for (const onnx::ValueInfoProto& output : graph.output())
            outputs.push_back({scope[output.name()].type, scope[output.name()].shape});
        return outputs;
    }

private:
    Known as_declared(const onnx::ValueInfoProto& value) const {
        const onnx::TypeProto::Tensor& type = value.type().tensor_type();
        onnx::TensorProto outline;
        outline.set_data_type(type.elem_type());
        for (int axis = 0; axis < type.shape().dim_size(); ++axis) {
            const std::string symbol = symbol_of(value, axis);
            outline.add_dims(symbol.empty()              ? type.shape().dim(axis).dim_value()
                             : extents_.contains(symbol) ? extents_.at(symbol)
                                                         : -1);
        }
        return {type.elem_type(), type.has_shape() ? known_from(outline).shape : std::nullopt};
    }

    void nodes(const Nodes& list, Scope& scope) {
        std::unordered_multimap<std::string_view, const onnx::NodeProto*> readers;
        for (const onnx::NodeProto& node : list) {
            for (const std::string& input : node.input()) readers.emplace(input, &node);
        }
        for (const onnx::NodeProto& node : list) step(node, scope);
        // Afterwards, when the consumers' other operands are known too.
        for (int position = 0; position < list.size(); ++position) {
            const onnx::NodeProto& node = list[position];
            const auto broadcasting = broadcasting_of(node);
            if (!broadcasting) continue;
            const onnx::NodeProto* consumer =
                readers.count(node.output(0)) == 1 ? readers.find(node.output(0))->second : nullptr;
            const Known* other = consumer != nullptr && consumer->input_size() == 2
                                     ? &scope[consumer->input(consumer->input(0) == node.output(0) ? 1 : 0)]
                                     : nullptr;
            report_({scope.path + label_of(node), node, scope.outer == nullptr ? position : -1, scope.opset,
                     *broadcasting, inputs_of(node, scope), consumer, other});
        }
    }

    static Inputs inputs_of(const onnx::NodeProto& node, const Scope& scope) {
        Inputs inputs;
        for (const std::string& input : node.input()) inputs.push_back(&scope[input]);
        return inputs;
    }

    void step(const onnx::NodeProto& node, Scope& scope) {
        const Inputs inputs = inputs_of(node, scope);
        std::vector<Known> outputs = outputs_of(node, inputs, scope);
        outputs.resize(node.output_size());
        for (int i = 0; i < node.output_size(); ++i) {
            if (const auto declared = scope.declared.find(node.output(i));
                !outputs[i].shape && declared != scope.declared.end()) {
                const Known stated = as_declared(*declared->second);
                outputs[i].shape = stated.shape;
                if (outputs[i].type == 0) outputs[i].type = stated.type;
            }
            if (!node.output(i).empty()) scope.values[node.output(i)] = std::move(outputs[i]);
        }
    }

    std::vector<Known> outputs_of(const onnx::NodeProto& node, const Inputs& inputs, const Scope& scope) {
        if (auto outputs = infer_other_op(node, inputs)) return std::move(*outputs);
        if (std::ranges::any_of(node.attribute(),
                                [](const auto& each) { return each.has_g() || each.graphs_size() > 0; }))
            return control_flow(node, inputs, scope);
        if (!is_onnx_domain(node.domain())) return {};
        if (node.op_type() == "Constant") return {constant_of(node)};
        std::vector<Known> outputs = infer(node, inputs, scope.opset);
        bool constant = !inputs.empty() && !node.op_type().starts_with("Random");
        for (int i = 0; i < node.input_size(); ++i)
            constant = constant && (node.input(i).empty() || inputs[i]->constant);
        std::vector<std::string> producers = inputs.empty() ? std::vector<std::string>() : inputs[0]->producers;
        producers.push_back(node.op_type());
        if (producers.size() > longest_chain) producers.erase(producers.begin());
        for (Known& output : outputs) output = {output.type, output.shape, {}, constant, producers};
        if (outputs.size() == 1) fold(node, inputs, outputs[0]);
        return outputs;
    }

    /// What a body is given in its first iteration.
    static std::vector<Known> arguments_of(const onnx::NodeProto& node, const Inputs& inputs) {
        std::vector<Known> arguments;
        const auto* scanned = attribute_of(node, "num_scan_inputs");
        if (node.op_type() != "Loop" && scanned == nullptr) return arguments;
        for (const Known* input : inputs) arguments.push_back(*input);
        if (scanned == nullptr) {
            arguments.resize(std::max<size_t>(arguments.size(), 2));
            arguments[0] = {onnx::TensorProto::INT64, Shape()};
            arguments[1] = {onnx::TensorProto::BOOL, Shape()};
            return arguments;
        }
        const auto* axes = attribute_of(node, "scan_input_axes");
        const int count = static_cast<int>(std::clamp<int64_t>(scanned->i(), 0, std::ssize(arguments)));
        for (int i = 0; i < count; ++i) {
            auto& shape = arguments[arguments.size() - count + i].shape;
            const int64_t rank = shape ? std::ssize(*shape) : 0;
            const int64_t axis = axes != nullptr && i < axes->ints_size() ? axes->ints(i) : 0;
            axis >= -rank&& axis < rank ? static_cast<void>(shape->erase(shape->begin() + (axis + rank) % rank))
                                        : shape.reset();
        }
        return arguments;
    }

    std::vector<Known> control_flow(const onnx::NodeProto& node, const Inputs& inputs, const Scope& outer) {
        const std::vector<Known> arguments = arguments_of(node, inputs);
        std::vector<std::vector<Known>> results;
        for (const onnx::AttributeProto& attribute : node.attribute()) {
            Scope scope{&outer, fmt::format("{}{} > {} > ", outer.path, label_of(node), attribute.name()), outer.opset};
            if (attribute.has_g()) results.push_back(graph(attribute.g(), scope, arguments));
            for (const onnx::GraphProto& each : attribute.graphs()) graph(each, scope, {});
        }
        // An output is known if both branches agree on it, or a loop's body leaves its shape as it was.
        std::span<const Known> one;
        std::span<const Known> other;
        if (node.op_type() == "If" && results.size() == 2) {
            one = results[0];
            other = results[1];
        } else if (node.op_type() == "Loop" && results.size() == 1 && !results[0].empty()) {
            one = std::span(results[0]).subspan(1);
            other = std::span(arguments).subspan(2);
        } else if (const auto* scanned = attribute_of(node, "num_scan_inputs");
                   scanned != nullptr && results.size() == 1) {
            one = results[0];
            other = std::span(arguments).first(arguments.size() -
                                               std::clamp<int64_t>(scanned->i(), 0, std::ssize(arguments)));
        }
        std::vector<Known> outputs;
        for (size_t i = 0; i < std::min(one.size(), other.size()); ++i)
            outputs.push_back(one[i].shape == other[i].shape ? one[i] : Known());
        return outputs;
    }

    const Extents& extents_;
    const std::function<void(const VisitedNode&)>& report_;
};

}  // namespace

std::string symbol_of(const onnx::ValueInfoProto& input, int axis) {
    const auto& dim = input.type().tensor_type().shape().dim(axis);
    if (dim.has_dim_value() && dim.dim_value() >= 0) return {};
    return dim.dim_param().empty() || dim.dim_param() == "?" ? fmt::format("{}.{}", input.name(), axis)
                                                             : dim.dim_param();
}

int opset_of(const onnx::ModelProto& model) {
    for (const auto& each : model.opset_import()) {
        if (is_onnx_domain(each.domain())) return static_cast<int>(each.version());
    }
    return newest_known_opset();
}

KnownValues walk_model(const onnx::ModelProto& model, const Extents& extents,
                       const std::function<void(const VisitedNode&)>& report) {
    Scope scope{nullptr, "", opset_of(model)};
    Walk(extents, report).graph(model.graph(), scope, {});
    return std::move(scope.values);
}

}  // namespace bcast
