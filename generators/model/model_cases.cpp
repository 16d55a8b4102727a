#include "generators/model/model_cases.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "generators/model/graph_walk.hpp"
#include "semantics/case_id.hpp"
#include "semantics/well_formed.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace bcast {
namespace {

/// A case's Conv or MatMul has square weights.
constexpr int64_t most_channels = 4096;

/// What a product broadcasts are its other axes, and the reference is slow on large matrices.
constexpr int64_t most_rows = 33;

Operand operand_of(const VisitedNode& visited, const Op& op, size_t position) {
    const Known& value = *visited.inputs[visited.broadcasting.positions[position]];
    const char letter = operand_letter(position);
    if (!value.shape) throw InputError(fmt::format("the shape of operand {} cannot be inferred", letter));
    const TypeInfo* type = find_onnx_type(value.type);
    if (type == nullptr)
        throw InputError(fmt::format("operand {} has ONNX type {}, which bcast lacks", letter, value.type));
    Operand operand{value.constant ? Source::constant : Source::input, type->type, *value.shape};
    if (visited.broadcasting.is_qlinear) operand.type = type->type == Type::i8 ? Type::qi8 : Type::qu8;
    if (op.form != Form::stretch || position == 0) return operand;
    const auto extents = integers_of(value);
    if (!extents) throw InputError("the target shape is only known at run time");
    operand.shape.clear();
    for (int64_t i = 0; i < extents->size(); ++i) operand.shape.push_back(static_cast<int64_t>(extents->at(i)));
    return operand;
}

/// Makes a change if the case can have it.
template <class Change>
void try_to(Case& item, Change change) {
    Case changed = item;
    change(changed);
    if (flaw_of(changed).empty() && why_undefined(changed).empty()) item = std::move(changed);
}

const Source* source_for(const std::string& op, const Shape& shape) {
    static const std::map<std::string, std::string> renamed{{"BatchNormalization", "batchnorm"},
                                                            {"GlobalAveragePool", "avgpool"}};
    const bool is_too_wide = (op == "Conv" && extent_from_end(shape, shape.size() - 2) > most_channels) ||
                             (op == "MatMul" && extent_from_end(shape, 0) > most_channels);
    const auto sources = source_table();
    const SourceInfo* found = find_named(sources, renamed.contains(op) ? renamed.at(op) : lower(op));
    return found == nullptr || is_too_wide || op == "Mean" ? nullptr : &found->source;
}

/// With `whole_chains`, as many of the nodes before each operand as a case can have. Else only a layer with weights.
void add_producers(Case& item, const VisitedNode& visited, bool whole_chains) {
    const size_t main = &item.main_operand() - item.operands.data();
    const auto value = [&](size_t i) { return visited.inputs[visited.broadcasting.positions[i]]; };
    for (size_t i = 0; i < item.operands.size(); ++i) {
        if (item.operands[i].source == Source::constant) continue;
        if (i > main && value(i) == value(main)) {
            try_to(item, [&](Case& changed) { changed.operands[i].source = Source::same; });
            continue;
        }
        Origin origin;
        for (auto op = value(i)->producers.rbegin(); op != value(i)->producers.rend(); ++op) {
            const Source* source = source_for(*op, item.operands[i].shape);
            if (source == nullptr || (!whole_chains && (!origin.empty() || *source > Source::batchnorm))) break;
            origin.insert(origin.begin(), *source);
            try_to(item, [&](Case& changed) { changed.operands[i].set_origin(origin); });
        }
    }
}

/// Only where a case's consumer is like the real one, or it could fail for a reason that the model lacks.
std::string_view after_for(const Case& item, const VisitedNode& visited) {
    if (visited.consumer == nullptr) return "nothing";
    const std::string& op = visited.consumer->op_type();
    if (op == "Relu") return "relu";
    if (const auto* axis = attribute_of(*visited.consumer, "axis"); op == "Concat" && axis != nullptr && axis->i() == 1)
        return "concat";
    const Known* other = visited.consumer_other;
    if ((op == "Add" || op == "Mul") && other != nullptr && other->constant &&
        other->shape == item.operands.back().shape)
        return op == "Add" ? "add" : "mul";
    return "nothing";
}

/// Gives the operands of an op that is not elementwise the form that its cases have.
void fit_structure(Case& item, const onnx::NodeProto& node) {
    if (item.op->name.ends_with("_norm")) {
        const int64_t axis = integer_attribute(node, "axis", -1);
        const int64_t axes = axis < 0 ? -axis : std::ssize(item.operands[0].shape) - axis;
        item.set_key("axes", std::to_string(axes));
        return;
    }
    for (size_t i = 0; i < item.operands.size(); ++i) {
        Shape& shape = item.operands[i].shape;
        if (i < 2 && integer_attribute(node, i == 0 ? "transA" : "transB", 0) != 0) std::ranges::reverse(shape);
        for (size_t axis = shape.size() - std::min<size_t>(shape.size(), 2); axis < shape.size(); ++axis)
            shape[axis] = std::min(shape[axis], most_rows);
    }
}

/// Throws InputError with the reason if the node has no case.
Case plain_case_of(const VisitedNode& visited) {
    Case item;
    item.op = visited.broadcasting.op;
    if (item.op == nullptr) throw InputError("bcast has no reference for this op");
    const size_t count = visited.broadcasting.positions.size();
    if (count < item.op->min_operands() || count > item.op->most_operands())
        throw InputError(fmt::format("a case cannot have its {}", counted(count, "operand")));
    for (size_t i = 0; i < count; ++i) item.operands.push_back(operand_of(visited, *item.op, i));
    if (visited.broadcasting.is_qlinear) item.set_key("quant", "qlinear");
    if (!item.op->is_elementwise()) fit_structure(item, visited.node);
    if (count == 2 && aligned_shape(visited.node, visited.opset, item.operands[0].shape, item.operands[1].shape) !=
                          item.operands[1].shape)
        throw InputError("it broadcasts along an axis, as before opset 7");
    parse_case(to_id(item));
    if (const std::string_view why = why_undefined(item); !why.empty()) throw InputError(std::string(why));
    if (item.has_mixed_types() && !contains(item.op->onnx_second_types, item.operands.back().type))
        throw InputError("ONNX does not mix its types");
    return item;
}

/// Arithmetic on extents, which engines do once, at load; or a product with one matrix that no suite has.
bool stretches_nothing(const VisitedNode& visited) {
    const Known& last = *visited.inputs[visited.broadcasting.positions.back()];
    if (visited.broadcasting.op == nullptr)
        return visited.node.op_type().contains("MatMul") && last.shape && last.shape->size() <= 2;
    return std::ranges::all_of(visited.inputs, [&](const Known* each) {
        const bool is_extents = each->type == onnx::TensorProto::INT64 || each->type == onnx::TensorProto::INT32 ||
                                each->type == onnx::TensorProto::BOOL;
        return each->constant && each->shape && each->shape->size() < 2 &&
               visited.broadcasting.op->form != Form::stretch &&
               (element_count(*each->shape) == 1 || (is_extents && element_count(*each->shape) <= int64_t{max_rank}));
    });
}

}  // namespace

ModelNode describe_node(const VisitedNode& visited) {
    ModelNode node{visited.name, visited.node.op_type()};
    node.stretches_nothing = stretches_nothing(visited);
    node.is_in_main_graph = visited.position >= 0;
    node.is_folded = std::ranges::all_of(visited.inputs, &Known::constant);
    try {
        if (node.stretches_nothing)
            throw InputError("only a run of the whole model can check it, and none is known to have reached it");
        Case item = plain_case_of(visited);
        node.is_incompatible = !item.output_shape();
        if (node.is_incompatible) throw InputError(fmt::format("its shapes {} are incompatible", shapes_text(item)));
        if (item.count(Source::constant) == item.operands.size()) {
            // A model of constants alone is refused by engines that would fold this node without fault.
            try_to(item, [](Case& changed) { changed.set_key("after", "concat"); });
            if (!item.has("after")) throw InputError("a model of its constants alone would have no input");
        } else {
            add_producers(item, visited, false);
            try_to(item, [&](Case& changed) { changed.set_key("after", after_for(item, visited)); });
        }
        node.id = to_id(item);
        add_producers(item, visited, true);
        node.closer_id = to_id(item);
    } catch (const InputError& reason) {
        node.why_no_case = reason.what();
    }
    return node;
}

}  // namespace bcast
