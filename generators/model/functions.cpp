#include "generators/model/functions.hpp"

#include <fmt/core.h>

#include <protozero/pbf_reader.hpp>

#include "generators/model/inference.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace bcast {
namespace {

constexpr size_t deepest_call = 100;
constexpr int64_t most_inlined_nodes = 200'000;

// Fields of onnx.proto that older ONNX libraries lack.
constexpr uint32_t overload_of_node = 8;
constexpr uint32_t defaults_of_function = 11;
constexpr uint32_t overload_of_function = 13;

using Nodes = google::protobuf::RepeatedPtrField<onnx::NodeProto>;

std::vector<std::string> fields_of(const google::protobuf::MessageLite& message, uint32_t number) {
    const std::string bytes = message.SerializeAsString();
    std::vector<std::string> values;
    for (protozero::pbf_reader reader(bytes); reader.next(number, protozero::pbf_wire_type::length_delimited);)
        values.push_back(reader.get_string());
    return values;
}

struct Function {
    const onnx::FunctionProto* proto;
    std::vector<onnx::AttributeProto> defaults = {};
    int64_t nodes = -1;  ///< Once inlined.
    size_t depth = 0;
    bool is_open = false;
};

/// One call: what the function's names and attributes stand for.
struct Call {
    const Function& function;
    const onnx::NodeProto& node;
    std::string prefix;
    std::map<std::string, std::string> formals = {};

    void rename(std::string& name) const {
        if (const auto formal = formals.find(name); formal != formals.end()) {
            name = formal->second;
        } else if (!name.empty()) {
            name.insert(0, prefix);
        }
    }

    const onnx::AttributeProto* attribute(const std::string& name) const {
        if (const auto* given = attribute_of(node, name)) return given;
        for (const onnx::AttributeProto& each : function.defaults) {
            if (each.name() == name) return &each;
        }
        return nullptr;
    }

    void bind(onnx::GraphProto& graph) const {
        for (auto* list : {graph.mutable_input(), graph.mutable_output(), graph.mutable_value_info()}) {
            for (onnx::ValueInfoProto& value : *list) rename(*value.mutable_name());
        }
        for (onnx::TensorProto& tensor : *graph.mutable_initializer()) rename(*tensor.mutable_name());
        for (onnx::NodeProto& inner : *graph.mutable_node()) bind(inner);
    }

    void bind(onnx::NodeProto& inner) const {
        inner.set_name(label_of(inner));
        for (std::string& name : *inner.mutable_input()) rename(name);
        for (std::string& name : *inner.mutable_output()) rename(name);
        for (int i = inner.attribute_size(); i-- > 0;) {
            onnx::AttributeProto& own = *inner.mutable_attribute(i);
            if (own.has_g()) bind(*own.mutable_g());
            if (own.ref_attr_name().empty()) continue;
            const std::string name = own.name();
            if (const onnx::AttributeProto* given = attribute(own.ref_attr_name())) {
                (own = *given).set_name(name);
            } else {
                inner.mutable_attribute()->DeleteSubrange(i, 1);
            }
        }
    }
};

class Inliner {
public:
    explicit Inliner(const onnx::ModelProto& model) {
        for (const onnx::FunctionProto& proto : model.functions()) {
            Function function{&proto};
            for (const std::string& bytes : fields_of(proto, defaults_of_function))
                function.defaults.emplace_back().ParseFromString(bytes);
            functions_.emplace(
                std::tuple(proto.domain(), proto.name(), join(fields_of(proto, overload_of_function), "")),
                std::move(function));
        }
    }

    /// How many nodes the calls among these bring, and how deep they go.
    std::pair<int64_t, size_t> measure(const Nodes& nodes, size_t depth_here) {
        int64_t count = 0;
        size_t depth = 0;
        for (const onnx::NodeProto& node : nodes) {
            count += depth_here > 0 ? 1 : 0;
            for (const onnx::AttributeProto& attribute : node.attribute()) {
                const auto [more, deeper] =
                    attribute.has_g() ? measure(attribute.g().node(), depth_here) : std::pair<int64_t, size_t>();
                count += more, depth = std::max(depth, deeper);
            }
            if (Function* function = called_by(node)) {
                measure(*function, depth_here + 1);
                count += function->nodes, depth = std::max(depth, function->depth + 1);
            }
            if (count > most_inlined_nodes)
                throw InputError(fmt::format("the model's functions expand past the limit of {} nodes",
                                             grouped(most_inlined_nodes)));
        }
        return {count, depth};
    }

    void expand(Nodes& nodes) {
        Nodes written;
        written.Swap(&nodes);
        for (onnx::NodeProto& node : written) add(std::move(node), nodes);
    }

private:
    void measure(Function& function, size_t depth_here) {
        if (function.is_open)
            throw InputError(fmt::format("the model's functions call each other in a circle, through {}",
                                         one_line(function.proto->name(), 80)));
        if (function.nodes < 0 && depth_here <= deepest_call) {
            function.is_open = true;
            std::tie(function.nodes, function.depth) = measure(function.proto->node(), depth_here);
            function.is_open = false;
        }
        if (depth_here + function.depth > deepest_call)
            throw InputError(fmt::format("the model's functions are nested past the limit of {} deep", deepest_call));
    }

    Function* called_by(const onnx::NodeProto& node) {
        const auto first = functions_.lower_bound({node.domain(), node.op_type(), ""});
        if (first == functions_.end() || std::get<1>(first->first) != node.op_type()) return nullptr;
        const auto found =
            functions_.find({node.domain(), node.op_type(), join(fields_of(node, overload_of_node), "")});
        return found == functions_.end() ? nullptr : &found->second;
    }

    void add(onnx::NodeProto node, Nodes& into) {
        const Function* function = called_by(node);
        if (function == nullptr) {
            for (onnx::AttributeProto& attribute : *node.mutable_attribute()) {
                if (attribute.has_g()) expand(*attribute.mutable_g()->mutable_node());
            }
            *into.Add() = std::move(node);
            return;
        }
        const onnx::FunctionProto& proto = *function->proto;
        Call call{*function, node, fmt::format("bcast_call{}_", ++calls_)};
        for (int i = 0; i < proto.input_size(); ++i)
            call.formals[proto.input(i)] = i < node.input_size() ? node.input(i) : "";
        std::vector<onnx::NodeProto> copies;
        for (int i = 0; i < std::min(proto.output_size(), node.output_size()); ++i) {
            if (node.output(i).empty() || call.formals.emplace(proto.output(i), node.output(i)).second) continue;
            onnx::NodeProto& copy = copies.emplace_back();
            copy.set_op_type("Identity");
            copy.add_input(call.formals[proto.output(i)]);
            copy.add_output(node.output(i));
        }
        for (onnx::NodeProto inner : proto.node()) {
            call.bind(inner);
            inner.set_name(label_of(node) + " > " + inner.name());
            add(std::move(inner), into);
        }
        for (onnx::NodeProto& copy : copies) *into.Add() = std::move(copy);
    }

    std::map<std::tuple<std::string, std::string, std::string>, Function> functions_;
    size_t calls_ = 0;
};

}  // namespace

std::string label_of(const onnx::NodeProto& node) {
    return !node.name().empty() || node.output().empty() ? node.name()
                                                         : fmt::format("{} -> {}", node.op_type(), node.output(0));
}

onnx::ModelProto with_functions_inlined(const onnx::ModelProto& model) {
    Inliner inliner(model);
    inliner.measure(model.graph().node(), 0);
    onnx::ModelProto flat = model;
    flat.clear_functions();
    inliner.expand(*flat.mutable_graph()->mutable_node());
    for (const onnx::FunctionProto& function : model.functions()) {
        for (const onnx::OperatorSetIdProto& wanted : function.opset_import()) {
            const auto is_it = [&](const auto& each) { return each.domain() == wanted.domain(); };
            if (std::ranges::none_of(flat.opset_import(), is_it)) *flat.add_opset_import() = wanted;
        }
    }
    return flat;
}

}  // namespace bcast
