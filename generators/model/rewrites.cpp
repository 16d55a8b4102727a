#include "generators/model/rewrites.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "support/text.hpp"

namespace bcast {
namespace {

/// An extent that is not the same at every set of extents.
constexpr int64_t varies = -1;

/// A node that does nothing, and that an optimiser may not see through.
enum class Barrier : uint8_t { none, identity, reshape, negations, after };
enum class Widening : uint8_t { none, pad, expand };

struct Plan {
    bool spells_out;
    bool swaps;
    Widening widening;
    Barrier barrier;

    int cost() const {
        constexpr std::array<int, 3> of_widening{0, 1, 6};
        constexpr std::array<int, 5> of_barrier{0, 2, 3, 8, 4};
        return (spells_out ? 5 : 0) + (swaps ? 1 : 0) + of_widening[static_cast<size_t>(widening)] +
               of_barrier[static_cast<size_t>(barrier)];
    }
};

struct Value {
    std::string name;
    Shape shape;
    bool is_constant;
    bool is_float;
};

/// The plan has nothing to do for this node, or cannot be carried out.
struct DoesNotApply {};

class Writer {
public:
    Writer(const ModelGraph& graph, const Site& site, const Plan& plan)
        : graph_(graph), site_(site), plan_(plan), opset_(opset_of(graph.model)) {}

    Rewrite write(std::vector<Value> operands) {
        if (plan_.barrier != Barrier::after) {
            for (Value& operand : operands) operand = behind_barrier(operand, plan_.barrier);
        }
        if (plan_.swaps) swap(operands);
        Value result = plan_.spells_out ? spelled_out(operands) : as_it_is(operands);
        if (plan_.barrier == Barrier::after) behind_barrier(result, Barrier::reshape);
        const bool is_carried_out =
            (plan_.widening == Widening::none || widened_) && (plan_.barrier == Barrier::none || barred_);
        if (!is_carried_out) throw DoesNotApply();
        if (widened_)
            words_.emplace_back(plan_.widening == Widening::pad ? "operands padded to one rank"
                                                                : "operands expanded to the result's shape");
        constexpr std::array<const char*, 5> barriers{"", "an Identity before it", "a Reshape before it",
                                                      "two Negs before it", "a Reshape after it"};
        if (barred_)
            words_.push_back(fmt::format("kept from being fused by {}", barriers[static_cast<size_t>(plan_.barrier)]));
        rewrite_.nodes.back().set_output(0, site_.node.output(0));
        rewrite_.words = join(words_, "; ");
        return std::move(rewrite_);
    }

private:
    std::string fresh_name() {
        std::string name = fmt::format("{}_mend{}", site_.node.output(0), ++names_);
        return graph_.producer(name) >= 0 || graph_.initializer(name) != nullptr || graph_.known(name).type != 0
                   ? fresh_name()
                   : name;
    }

    onnx::NodeProto& add(const std::string& op, const std::vector<std::string>& inputs) {
        onnx::NodeProto& node = rewrite_.nodes.emplace_back();
        node.set_op_type(op);
        for (const std::string& input : inputs) node.add_input(input);
        node.add_output(fresh_name());
        node.set_name(node.output(0) + "_" + op);
        return node;
    }

    Value through(const std::string& op, Value value, std::vector<std::string> more = {}) {
        more.insert(more.begin(), value.name);
        value.name = add(op, more).output(0);
        return value;
    }

    std::string constant(const Tensor& tensor) {
        onnx::TensorProto& proto = rewrite_.constants.emplace_back();
        proto.set_name(fresh_name());
        proto.set_data_type(info(tensor.type).onnx_code);
        for (const int64_t extent : tensor.shape) proto.add_dims(extent);
        proto.set_raw_data(tensor.data.get(), tensor.bytes().size());
        return proto.name();
    }

    Value behind_barrier(const Value& value, Barrier barrier) {
        if (barrier == Barrier::none || value.is_constant || (barrier == Barrier::negations && !value.is_float))
            return value;
        barred_ = true;
        if (barrier == Barrier::identity) return through("Identity", value);
        if (barrier == Barrier::negations) return through("Neg", through("Neg", value));
        // To Reshape, 0 is the extent that the axis has.
        Shape same = value.shape;
        std::replace(same.begin(), same.end(), varies, int64_t{0});
        return through("Reshape", value, {constant(integers_of(same))});
    }

    void swap(std::vector<Value>& operands) {
        const Fill fill = site_.op->fill;
        const bool commutes =
            site_.op->form != Form::stretch && site_.op->name != "sub" &&
            (fill == Fill::sum || fill == Fill::product || fill == Fill::largest || fill == Fill::smallest);
        if (!commutes || operands.size() != 2 || site_.node.op_type().starts_with("QLinear")) throw DoesNotApply();
        std::swap(operands[0], operands[1]);
        words_.emplace_back("operands swapped");
    }

    Value padded(Value value, size_t rank) {
        if (value.shape.size() >= rank) return value;
        widened_ = true;
        Shape axes(rank - value.shape.size());
        std::iota(axes.begin(), axes.end(), 0);
        value.shape.insert(value.shape.begin(), axes.size(), 1);
        if (const onnx::TensorProto* stored = graph_.initializer(value.name)) {
            onnx::TensorProto& copy = rewrite_.constants.emplace_back(*stored);
            copy.set_name(value.name = fresh_name());
            *copy.mutable_dims() = {value.shape.begin(), value.shape.end()};
            return value;
        }
        if (!std::ranges::contains(value.shape, varies))
            return through("Reshape", value, {constant(integers_of(value.shape))});
        if (opset_ >= 13) return through("Unsqueeze", value, {constant(integers_of(axes))});
        value = through("Unsqueeze", value);
        onnx::AttributeProto& attribute = *rewrite_.nodes.back().add_attribute();
        attribute.set_name("axes");
        attribute.set_type(onnx::AttributeProto::INTS);
        *attribute.mutable_ints() = {axes.begin(), axes.end()};
        return value;
    }

    /// The last `kept` axes are not broadcast.
    Value expanded(Value value, const std::vector<Value>& all, size_t kept) {
        Shape whole = shape_of(all);
        if (opset_ < 8 || value.shape.size() < kept) throw DoesNotApply();
        std::copy(value.shape.end() - static_cast<ptrdiff_t>(kept), value.shape.end(),
                  whole.end() - static_cast<ptrdiff_t>(kept));
        if (value.shape == whole) return value;
        widened_ = true;
        const std::string own_name = value.name;
        value = padded(value, whole.size());
        Shape fixed = whole;
        std::replace(fixed.begin(), fixed.end(), varies, int64_t{1});
        bool follows_another = false;
        for (size_t axis = 0; axis < whole.size(); ++axis)
            follows_another = follows_another || (whole[axis] == varies && value.shape[axis] != varies);
        if (!follows_another) value = through("Expand", value, {constant(integers_of(fixed))});
        if (follows_another && kept > 0) throw DoesNotApply();
        for (const Value& other : all) {
            if (follows_another && other.name != own_name)
                value = through("Expand", value, {through("Shape", other).name});
        }
        value.shape = whole;
        return value;
    }

    static Shape shape_of(const std::vector<Value>& operands) {
        std::vector<Shape> shapes;
        shapes.reserve(operands.size());
        for (const Value& operand : operands) shapes.push_back(operand.shape);
        return first_long_extents(shapes);
    }

    std::vector<Value> widened(const std::vector<Value>& operands, size_t kept = 0) {
        std::vector<Value> result = operands;
        for (Value& operand : result) {
            if (operand.shape.size() < kept && plan_.widening != Widening::none) throw DoesNotApply();
            if (plan_.widening == Widening::pad) operand = padded(operand, shape_of(operands).size());
            if (plan_.widening == Widening::expand) operand = expanded(operand, operands, kept);
        }
        return result;
    }

    Value elementwise(const std::string& op, const std::vector<Value>& operands) {
        std::vector<std::string> names;
        for (const Value& operand : widened(operands)) names.push_back(operand.name);
        return {add(op, names).output(0), shape_of(operands), false, operands.back().is_float};
    }

    Value as_it_is(std::vector<Value> operands) {
        const std::string_view op = site_.op->name;
        Shape shape = shape_of(operands);
        if (op == "matmul" || (site_.op->is_elementwise() && op != "expand") || op.ends_with("_norm")) {
            operands = widened(operands, op == "matmul" ? 2 : 0);
        } else if (op == "expand" && plan_.widening == Widening::pad && operands[1].shape.size() == 1 &&
                   operands[1].shape[0] > 0) {
            operands[0] = padded(operands[0], operands[1].shape[0]);
        } else if (op != "expand" && plan_.widening == Widening::pad && operands.size() == site_.op->most_operands()) {
            operands.back() = padded(operands.back(), op == "gemm" ? 2 : 4);
        }
        if (plan_.barrier == Barrier::after && (!site_.op->is_elementwise() || op == "expand")) throw DoesNotApply();
        onnx::NodeProto& node = rewrite_.nodes.emplace_back(site_.node);
        const std::vector<int> positions = broadcasting_of(node)->positions;
        for (size_t i = 0; i < positions.size(); ++i) node.set_input(positions[i], operands[i].name);
        node.set_output(0, fresh_name());
        return {node.output(0), std::move(shape), false, operands.back().is_float};
    }

    Value in_floats(std::vector<Value> operands) {
        const onnx::NodeProto& node = site_.node;
        const auto scale_from = [&](int position) {
            std::vector<std::string> names{node.input(position)};
            if (position + 1 < node.input_size() && !node.input(position + 1).empty())
                names.push_back(node.input(position + 1));
            return names;
        };
        if (!site_.op->is_elementwise()) throw DoesNotApply();
        for (int i = 0; i < 2; ++i) {
            operands[i] = through("DequantizeLinear", operands[i], scale_from(1 + 3 * i));
            operands[i].is_float = true;
            // Or an engine would fuse all three again.
            operands[i] = behind_barrier(operands[i], plan_.barrier == Barrier::after ? Barrier::none : plan_.barrier);
        }
        words_.emplace_back("computed in floats, between DequantizeLinear and QuantizeLinear");
        return through("QuantizeLinear", elementwise(std::string(site_.op->onnx_name), operands), scale_from(6));
    }

    Value prelu(const Value& x, const Value& slope) {
        words_.emplace_back("spelled out as Relu(x) - slope * Relu(-x)");
        const Value below = elementwise("Mul", {through("Relu", through("Neg", x)), slope});
        return elementwise("Sub", {through("Relu", x), below});
    }

    Value in_pairs(const std::vector<Value>& operands) {
        const bool adds = site_.op->name == "sum" || site_.op->name == "mean";
        if (operands.size() < (adds ? 2U : 3U)) throw DoesNotApply();
        words_.emplace_back(adds ? "split into Adds" : "split into nodes of two operands");
        Value result = operands[0];
        for (size_t i = 1; i < operands.size(); ++i)
            result = elementwise(adds ? "Add" : site_.node.op_type(), {result, operands[i]});
        if (site_.op->name != "mean") return result;
        const Type type = find_onnx_type(graph_.known(site_.operands[0]).type)->type;
        return elementwise("Div",
                           {result, {constant(scalar_of(type, static_cast<Number>(operands.size()))), {}, true, true}});
    }

    Value gemm(const std::vector<Value>& operands) {
        if (operands.size() < 3 || opset_ < 11 || real_attribute(site_.node, "beta", 1) != 1) throw DoesNotApply();
        words_.emplace_back("its bias added by an Add");
        onnx::NodeProto& node = add("Gemm", {operands[0].name, operands[1].name});
        *node.mutable_attribute() = site_.node.attribute();
        const Shape shape{operands[0].shape.at(integer_attribute(node, "transA", 0) != 0 ? 1 : 0),
                          operands[1].shape.at(integer_attribute(node, "transB", 0) != 0 ? 0 : 1)};
        return elementwise("Add", {behind_barrier({node.output(0), shape, false, true}, plan_.barrier), operands[2]});
    }

    Value norm(const std::vector<Value>& operands) {
        const int64_t axis = integer_attribute(site_.node, "axis", -1);
        const Shape along = axes_of(operands[0].shape, axis < 0 ? axis + std::ssize(operands[0].shape) : axis);
        if (std::ranges::contains(along, varies) || site_.node.output_size() > 1) throw DoesNotApply();
        words_.emplace_back("its scale and bias applied by a Mul and an Add");
        const Type type = find_onnx_type(graph_.known(site_.operands[1]).type)->type;
        const std::string ones = constant(tabulate(type, along, [](int64_t) { return 1; }));
        Value result = through(site_.node.op_type(), operands[0], {ones});
        *rewrite_.nodes.back().mutable_attribute() = site_.node.attribute();
        for (size_t i = 1; i < operands.size(); ++i)
            result = elementwise(i == 1 ? "Mul" : "Add", {result, operands[i]});
        return result;
    }

    Value spelled_out(const std::vector<Value>& operands) {
        const std::string_view op = site_.op->name;
        if (site_.node.op_type().starts_with("QLinear")) return in_floats(operands);
        if (op == "prelu" && operands[0].is_float) return prelu(operands[0], operands[1]);
        if (op == "gemm") return gemm(operands);
        if (op.ends_with("_norm")) return norm(operands);
        if (site_.op->most_operands() == max_operands) return in_pairs(operands);
        throw DoesNotApply();
    }

    const ModelGraph& graph_;
    const Site& site_;
    Plan plan_;
    int opset_;
    Rewrite rewrite_;
    std::vector<std::string> words_;
    int names_ = 0;
    bool widened_ = false;
    bool barred_ = false;
};

std::optional<Value> value_of(const std::vector<const ModelGraph*>& graphs, const std::string& name) {
    const Known& first = graphs.front()->known(name);
    const TypeInfo* type = find_onnx_type(first.type);
    if (!first.shape || type == nullptr) return std::nullopt;
    Value value{name, *first.shape, first.constant, is_float(type->type)};
    for (const ModelGraph* graph : graphs) {
        const auto& shape = graph->known(name).shape;
        for (size_t axis = 0; axis < value.shape.size(); ++axis) {
            if (!shape || shape->size() != value.shape.size() || (*shape)[axis] != value.shape[axis])
                value.shape[axis] = varies;
        }
    }
    return value;
}

std::vector<Plan> plans() {
    std::vector<Plan> all;
    for (int bits = 0; bits < 4; ++bits) {
        for (const Widening widening : {Widening::none, Widening::pad, Widening::expand}) {
            for (const Barrier barrier :
                 {Barrier::none, Barrier::identity, Barrier::reshape, Barrier::negations, Barrier::after})
                all.push_back({(bits & 1) != 0, (bits & 2) != 0, widening, barrier});
        }
    }
    std::ranges::stable_sort(all, [](const Plan& one, const Plan& other) { return one.cost() < other.cost(); });
    return {all.begin() + 1, all.end()};
}

}  // namespace

std::vector<Rewrite> rewrites_of(const std::vector<const ModelGraph*>& graphs, size_t listed) {
    const ModelGraph& graph = *graphs.front();
    const auto site = std::ranges::find_if(graph.sites, [&](const Site& each) { return each.listed == listed; });
    // Before opset 7, the nodes of a rewrite would not broadcast.
    if (site == graph.sites.end() || opset_of(graph.model) < 7) return {};
    std::vector<Value> operands;
    for (const std::string& name : site->operands) {
        const auto value = value_of(graphs, name);
        if (!value) return {};
        operands.push_back(*value);
    }
    if (operands.size() < 2) return {};
    std::vector<Rewrite> rewrites;
    for (const Plan& plan : plans()) {
        try {
            rewrites.push_back(Writer(graph, *site, plan).write(operands));
        } catch (const DoesNotApply&) {
            continue;
        }
    }
    return rewrites;
}

void apply(const Rewrite& rewrite, const std::string& output, onnx::ModelProto& model) {
    onnx::GraphProto& graph = *model.mutable_graph();
    google::protobuf::RepeatedPtrField<onnx::NodeProto> written;
    written.Swap(graph.mutable_node());
    for (onnx::NodeProto& node : written) {
        if (node.output().empty() || node.output(0) != output) {
            *graph.add_node() = std::move(node);
            continue;
        }
        for (const onnx::NodeProto& added : rewrite.nodes) *graph.add_node() = added;
    }
    for (const onnx::TensorProto& constant : rewrite.constants) *graph.add_initializer() = constant;
    // Before version 4, an initializer had to be an input too.
    if (!rewrite.constants.empty()) model.set_ir_version(std::max<int64_t>(model.ir_version(), 4));
}

}  // namespace bcast
