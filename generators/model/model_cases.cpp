#include "generators/model/model_cases.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "generators/model/folding.hpp"
#include "generators/model/graph_walk.hpp"
#include "generators/model/model_file.hpp"
#include "semantics/case_id.hpp"
#include "semantics/well_formed.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace bcast {
namespace {

/// A case's Conv or MatMul has square weights.
constexpr int64_t most_channels = 4096;

// The larger guesses: a small batch, and a size that five halvings of an image leave whole.
constexpr int64_t larger_batch = 2;
constexpr int64_t larger_extent = 64;

Operand operand_of(const VisitedNode& visited, const Op& op, size_t position) {
    const Known& value = *visited.inputs[position];
    const char letter = operand_letter(position);
    if (!value.shape) throw InputError(fmt::format("the shape of operand {} cannot be inferred", letter));
    const TypeInfo* type = find_onnx_type(value.type);
    if (type == nullptr)
        throw InputError(fmt::format("operand {} has ONNX type {}, which bcast lacks", letter, value.type));
    Operand operand{value.constant ? Source::constant : Source::input, type->type, *value.shape};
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

void add_producers(Case& item, const VisitedNode& visited) {
    const size_t main = &item.main_operand() - item.operands.data();
    for (size_t i = 0; i < item.operands.size(); ++i) {
        const Shape shape = item.operands[i].shape;
        const std::string& producer = visited.inputs[i]->producer;
        const auto set = [&](Source source) {
            try_to(item, [&](Case& changed) { changed.operands[i].source = source; });
        };
        if (item.operands[i].source == Source::constant) continue;
        if (i > main && visited.inputs[i] == visited.inputs[main])
            set(Source::same);
        else if (producer == "Conv" && shape.size() > 1 && shape[1] <= most_channels)
            set(Source::conv);
        else if (producer == "MatMul" && extent_from_end(shape, 0) <= most_channels)
            set(Source::matmul);
        else if (producer == "BatchNormalization")
            set(Source::batchnorm);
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

/// Before opset 7 a slope is one number or one for each channel. A case would give the engine another model.
void require_modern_slope(const Case& item) {
    const Shape& slope = item.operands[1].shape;
    if (element_count(slope) != 1 && slope != item.operands[0].shape)
        throw InputError("its slope is for each channel, as before opset 7");
}

/// Throws InputError with the reason if the node has no case.
std::string case_id_of(const VisitedNode& visited) {
    Case item;
    item.op = elementwise_op(visited.node);
    if (attribute_of(visited.node, "axis") != nullptr)
        throw InputError("it broadcasts along an axis, as before opset 7");
    const size_t count = visited.inputs.size();
    if (count < item.op->min_operands() || count > item.op->most_operands())
        throw InputError(fmt::format("a case cannot have its {}", counted(count, "operand")));
    for (size_t i = 0; i < count; ++i) item.operands.push_back(operand_of(visited, *item.op, i));
    if (visited.opset < 7 && item.op->name == "prelu") require_modern_slope(item);
    parse_case(to_id(item));
    if (const std::string_view why = why_undefined(item); !why.empty()) throw InputError(std::string(why));
    if (item.has_mixed_types() && !contains(item.op->onnx_second_types, item.operands.back().type))
        throw InputError("ONNX does not mix its types");
    const auto output = item.output_shape();
    if (!output) throw InputError(fmt::format("its shapes {} are incompatible", shapes_text(item)));
    if (item.count(Source::constant) == count) {
        // A model of constants alone is refused by engines that would fold this node without fault.
        if (output->size() < 2)
            throw InputError("it is arithmetic on constant scalars or vectors, which engines do once, at load");
        item.set_key("after", "concat");
        return to_id(item);
    }
    add_producers(item, visited);
    try_to(item, [&](Case& changed) { changed.set_key("after", after_for(item, visited)); });
    return to_id(item);
}

/// The sets of extents to try.
std::vector<Extents> extents_to_try(const onnx::GraphProto& graph, const Extents& given,
                                    std::vector<std::string>& notes) {
    std::set<std::string> symbols;
    Extents larger;
    for (const onnx::ValueInfoProto& input : graph.input()) {
        for (int axis = 0; axis < input.type().tensor_type().shape().dim_size(); ++axis) {
            const std::string symbol = symbol_of(input, axis);
            if (!symbol.empty() && symbols.insert(symbol).second && !given.contains(symbol))
                larger[symbol] = axis == 0 ? larger_batch : larger_extent;
        }
    }
    for (const auto& [name, extent] : given) {
        if (symbols.empty())
            throw InputError(fmt::format("--dim {}: the model's inputs have no symbolic extent", one_line(name, 80)));
        if (!symbols.contains(name)) throw unknown_name("symbolic extent", name, {symbols.begin(), symbols.end()});
    }
    if (larger.empty()) return {given};
    std::vector<Extents> tried{given, given};
    for (const auto& [name, extent] : larger) {
        tried[0][name] = 1;
        tried[1][name] = extent;
        notes.push_back(
            fmt::format("The symbolic extent {0} was tried as 1 and as {1}; set it with --dim {0}=N.", name, extent));
    }
    return tried;
}

}  // namespace

ModelCases cases_of_model(const Path& file, const Extents& given) {
    const onnx::ModelProto model = read_model_outline(file);
    ModelCases found;
    for (const Extents& extents : extents_to_try(model.graph(), given, found.notes)) {
        size_t position = 0;
        walk_model(model, extents, [&](const VisitedNode& visited) {
            if (position == found.nodes.size()) found.nodes.push_back({visited.name, visited.node.op_type(), {}, {}});
            ModelNode& node = found.nodes[position++];
            try {
                const std::string id = case_id_of(visited);
                if (node.ids.empty() || node.ids.back() != id) node.ids.push_back(id);
            } catch (const InputError& reason) {
                node.unchecked = reason.what();
            }
        });
    }
    if (found.nodes.empty())
        throw InputError(fmt::format("{} has no elementwise node, so there is nothing to check", file.string()));
    return found;
}

}  // namespace bcast
