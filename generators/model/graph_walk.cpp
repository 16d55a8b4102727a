#include "generators/model/graph_walk.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_map>

#include "generators/model/folding.hpp"
#include "support/error.hpp"

namespace bcast {
namespace {

constexpr int deepest_call = 64;
constexpr size_t most_nodes = 5'000'000;

using Nodes = google::protobuf::RepeatedPtrField<onnx::NodeProto>;

/// The values of one graph or one call of a function.
struct Scope {
    const Scope* outer;
    std::string path;
    int opset;
    int depth;
    const onnx::NodeProto* call = nullptr;  ///< Its attributes stand in for the function's references to them.
    std::unordered_map<std::string, Known> values = {};
    std::unordered_map<std::string, const onnx::ValueInfoProto*> declared = {};

    const Known& operator[](const std::string& name) const {
        static const Known unknown;
        const auto found = values.find(name);
        return found != values.end() ? found->second : outer != nullptr ? (*outer)[name] : unknown;
    }
};

template <class Imports>
int opset_in(const Imports& imports, int otherwise) {
    for (const auto& each : imports) {
        if (is_onnx_domain(each.domain())) return static_cast<int>(each.version());
    }
    return otherwise;
}

onnx::NodeProto with_callers_attributes(onnx::NodeProto node, const onnx::NodeProto* call) {
    for (int i = node.attribute_size(); i-- > 0;) {
        if (node.attribute(i).ref_attr_name().empty()) continue;
        const onnx::AttributeProto* given =
            call != nullptr ? attribute_of(*call, node.attribute(i).ref_attr_name()) : nullptr;
        // A default of the function's would apply, which older libraries cannot read. A name that no op has stops
        // inference.
        const std::string name = given != nullptr ? node.attribute(i).name() : "unresolved";
        if (given != nullptr) *node.mutable_attribute(i) = *given;
        node.mutable_attribute(i)->set_name(name);
    }
    return node;
}

class Walk {
public:
    Walk(const onnx::ModelProto& model, const Extents& extents, const std::function<void(const VisitedNode&)>& report)
        : extents_(extents), report_(report) {
        for (const onnx::FunctionProto& function : model.functions())
            functions_[{function.domain(), function.name()}] = &function;
    }

    /// Returns the graph's outputs. Inputs that `arguments` does not give are as declared.
    std::vector<Known> graph(const onnx::GraphProto& graph, Scope scope, const std::vector<Known>& arguments) {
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
        if (scope.depth > deepest_call) throw InputError("the model's functions call each other in a circle");
        std::unordered_multimap<std::string_view, const onnx::NodeProto*> readers;
        for (const onnx::NodeProto& node : list) {
            for (const std::string& input : node.input()) readers.emplace(input, &node);
        }
        for (const onnx::NodeProto& written : list) {
            if (++nodes_seen_ > most_nodes) throw InputError("the model is past the limit of 5 million nodes");
            step(with_callers_attributes(written, scope.call), scope);
        }
        // Afterwards, when the consumers' other operands are known too.
        for (const onnx::NodeProto& written : list) {
            const onnx::NodeProto node = with_callers_attributes(written, scope.call);
            if (elementwise_op(node) == nullptr || node.output().empty()) continue;
            const onnx::NodeProto* consumer =
                readers.count(node.output(0)) == 1 ? readers.find(node.output(0))->second : nullptr;
            const Known* other = consumer != nullptr && consumer->input_size() == 2
                                     ? &scope[consumer->input(consumer->input(0) == node.output(0) ? 1 : 0)]
                                     : nullptr;
            report_({name_of(node, scope), node, scope.opset, inputs_of(node, scope), consumer, other});
        }
    }

    static std::string name_of(const onnx::NodeProto& node, const Scope& scope) {
        return scope.path + (!node.name().empty() || node.output().empty()
                                 ? node.name()
                                 : fmt::format("{} -> {}", node.op_type(), node.output(0)));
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
                !outputs[i].shape && declared != scope.declared.end())
                outputs[i] = as_declared(*declared->second);
            if (!node.output(i).empty()) scope.values[node.output(i)] = std::move(outputs[i]);
        }
    }

    std::vector<Known> outputs_of(const onnx::NodeProto& node, const Inputs& inputs, const Scope& scope) {
        if (const auto function = functions_.find({node.domain(), node.op_type()}); function != functions_.end())
            return call(*function->second, node, inputs, scope);
        if (std::any_of(node.attribute().begin(), node.attribute().end(),
                        [](const auto& each) { return each.has_g() || each.graphs_size() > 0; }))
            return control_flow(node, inputs, scope);
        if (!is_onnx_domain(node.domain())) return {};
        if (node.op_type() == "Constant") return {constant_of(node)};
        std::vector<Known> outputs = infer(node, inputs, scope.opset);
        bool constant = !inputs.empty() && !node.op_type().starts_with("Random");
        for (int i = 0; i < node.input_size(); ++i)
            constant = constant && (node.input(i).empty() || inputs[i]->constant);
        for (Known& output : outputs) output = {output.type, output.shape, {}, constant, node.op_type()};
        if (outputs.size() == 1) fold(node, inputs, outputs[0]);
        return outputs;
    }

    std::vector<Known> call(const onnx::FunctionProto& function, const onnx::NodeProto& node, const Inputs& inputs,
                            const Scope& caller) {
        Scope scope{nullptr, name_of(node, caller) + " > ", opset_in(function.opset_import(), caller.opset),
                    caller.depth + 1, &node};
        for (int i = 0; i < std::min(function.input_size(), node.input_size()); ++i)
            scope.values[function.input(i)] = *inputs[i];
        nodes(function.node(), scope);
        std::vector<Known> outputs;
        for (const std::string& output : function.output()) outputs.push_back(scope[output]);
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
            const Scope scope{&outer, fmt::format("{} > {} > ", name_of(node, outer), attribute.name()), outer.opset,
                              outer.depth + 1, outer.call};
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
    std::map<std::pair<std::string, std::string>, const onnx::FunctionProto*> functions_;
    size_t nodes_seen_ = 0;
};

}  // namespace

std::string symbol_of(const onnx::ValueInfoProto& input, int axis) {
    const auto& dim = input.type().tensor_type().shape().dim(axis);
    if (dim.has_dim_value() && dim.dim_value() >= 0) return {};
    return dim.dim_param().empty() || dim.dim_param() == "?" ? fmt::format("{}.{}", input.name(), axis)
                                                             : dim.dim_param();
}

void walk_model(const onnx::ModelProto& model, const Extents& extents,
                const std::function<void(const VisitedNode&)>& report) {
    Walk(model, extents, report)
        .graph(model.graph(), {nullptr, "", opset_in(model.opset_import(), newest_known_opset()), 0}, {});
}

}  // namespace bcast
