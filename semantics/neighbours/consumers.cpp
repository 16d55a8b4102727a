#include "semantics/neighbours/consumers.hpp"

#include <fmt/core.h>

#include <array>

#include "semantics/normalised.hpp"
#include "support/error.hpp"

namespace bcast {
namespace {

const std::string node_name = "after";

Lanes rows_of(const Tensor& tensor) {
    return {tensor.shape, tensor.shape.size() - 1, tensor.shape.size()};
}

Computation add_relu_after(const Aftermath& at) {
    at.graph.node({node_name, "Relu", {at.from}});
    return {&op_named("max"), {at.result, scalar_of(at.result.type, 0)}, at.result.type, at.result.shape};
}

/// On the channel axis and in second place, where engines write the result straight into the joined buffer.
Computation add_concat(const Aftermath& at) {
    Shape shape = at.result.shape;
    const size_t axis = shape.size() > 1 ? 1 : 0;
    const Tensor before = at.values(shape);
    at.graph.node(
        {node_name, "Concat", {at.graph.input("before", before), at.from}, {{"axis", static_cast<int64_t>(axis)}}});
    const int64_t slab = element_count(axes_of(shape, axis));
    shape[axis] *= 2;
    return copy_of(tabulate(before.type, shape, [&](int64_t index) {
        return (index / slab % 2 == 0 ? before : at.result).at(index / slab / 2 * slab + index % slab);
    }));
}

Computation add_binary(const Aftermath& at, std::string_view op_name, const std::string& name, const Tensor& other) {
    const Op& op = op_named(op_name);
    at.graph.node({node_name, op.onnx_name, {at.from, name}});
    return {&op, {at.result, other}, at.result.type, first_long_extents({at.result.shape, other.shape})};
}

Computation add_with_constant(const Aftermath& at, std::string_view op, const Shape& shape) {
    const Tensor other = at.values(shape);
    return add_binary(at, op, at.graph.constant("other", other), other);
}

/// Shaped like the last operand, as the bias that follows a scale is; or a row, as that of a matrix product.
Shape bias_shape(const Aftermath& at) {
    return at.item.op->is_elementwise() ? at.operands.back().shape : innermost_axes(at.result.shape, 1);
}

/// A constant that is stretched on the innermost axis, or stretches the result there.
Computation add_column(const Aftermath& at) {
    Shape shape = innermost_axes(at.result.shape, 2);
    shape.back() = shape.back() == 1 ? 3 : 1;
    return add_with_constant(at, "sub", shape);
}

Computation add_wider(const Aftermath& at) {
    Shape shape(at.result.shape.size() + 1, 1);
    shape.back() = extent_from_end(at.result.shape, 0);
    shape.front() = 2;
    const Tensor other = at.values(shape);
    return add_binary(at, "add", at.graph.input("other", other), other);
}

/// An engine that computes in place, or stretches an operand where it lies, has spoiled it by then.
template <bool First>
Computation add_reuse(const Aftermath& at) {
    const size_t position = First ? &at.item.main_operand() - at.item.operands.data() : at.operands.size() - 1;
    return add_binary(at, "add", at.operand_names[position], at.operands[position]);
}

Computation add_neighbour(const Aftermath& at) {
    const Neighbour& node = *require_named(source_table(), "source", at.item.key("after")).node;
    return copy_of(node.add({at.graph, node_name, at.from, at.result, at.result}));
}

Computation add_mean(const Aftermath& at) {
    add_reduction(at.graph, node_name, "ReduceMean", at.from, {-1});
    const std::vector<Number> means = means_of(at.result, rows_of(at.result));
    Shape shape = at.result.shape;
    shape.at(shape.size() - 1) = 1;
    return copy_of(tabulate(at.result.type, shape, [&](int64_t i) { return means[i]; }));
}

Computation add_softmax(const Aftermath& at) {
    at.graph.node({node_name, "Softmax", {at.from}, {{"axis", int64_t{-1}}}});
    return copy_of(softmax_of(at.result).converted(at.result.type));
}

Computation add_layer_norm(const Aftermath& at) {
    // A row may have no variance, and a small epsilon would then magnify each error before it.
    constexpr float epsilon = 64;
    const Tensor scale = at.values({at.result.shape.back()});
    const int64_t width = scale.size();
    const Tensor bias = tabulate(scale.type, scale.shape, [&](int64_t i) { return scale.at(width - 1 - i) / 2; });
    at.graph.node({node_name,
                   "LayerNormalization",
                   {at.from, at.graph.constant("after_scale", scale), at.graph.constant("after_bias", bias)},
                   {{"axis", int64_t{-1}}, {"epsilon", epsilon}}});
    const Tensor plain = normalised(at.result, rows_of(at.result), true, epsilon);
    return copy_of(tabulate(at.result.type, at.result.shape,
                            [&](int64_t i) { return plain.at(i) * scale.at(i % width) + bias.at(i % width); }));
}

// clang-format off
constexpr std::array<Consumer, 15> consumers{{
    {"relu", "Relu follows", Rounding::none, 0, add_relu_after, false, true},
    {"concat", "Concat follows", Rounding::none, 1, add_concat, true, true},
    {"add", "Add follows", Rounding::adds, 0, [](const Aftermath& at) { return add_with_constant(at, "add", bias_shape(at)); }, false, true},
    {"mul", "Mul follows", Rounding::scales, 0, [](const Aftermath& at) { return add_with_constant(at, "mul", bias_shape(at)); }, false, true},
    {"sub_column", "a constant column is then subtracted", Rounding::adds, 1, add_column},
    {"add_wider", "an input of higher rank is then added", Rounding::adds, 0, add_wider},
    {"reuse_first", "the first operand is read again", Rounding::adds, 0, add_reuse<true>},
    {"reuse_last", "the last operand is read again", Rounding::adds, 0, add_reuse<false>},
    {"transpose", "Transpose follows", Rounding::none, 2, add_neighbour, true},
    {"conv", "Conv follows", Rounding::scales, 3, add_neighbour},
    {"matmul", "MatMul follows", Rounding::scales, 2, add_neighbour},
    {"batchnorm", "BatchNormalization follows", Rounding::scales, 2, add_neighbour},
    {"mean", "ReduceMean follows", Rounding::computes, 1, add_mean},
    {"softmax", "Softmax follows", Rounding::computes, 1, add_softmax},
    {"layernorm", "LayerNormalization follows", Rounding::computes, 1, add_layer_norm},
}};
// clang-format on

}  // namespace

std::span<const Consumer> consumer_table() {
    return consumers;
}

const Consumer* consumer_of(const Case& item) {
    return item.has("after") ? find_named(consumers, item.key("after")) : nullptr;
}

std::string consumer_flaw(const Case& item) {
    const Consumer& consumer = *consumer_of(item);
    const Op& op = *item.op;
    if (!consumer.takes_any_type && !is_float(op.output_type(item.type())))
        return "this after needs a floating-point result";
    if (consumer.is_seen_through) return {};
    if (item.has("rule") || item.has("inplace") || item.has("chain") || item.has_mixed_types())
        return "this after goes with no rule, inplace, chain or mixed types";
    if (consumer.name.starts_with("reuse") && (!op.is_elementwise() || op.form == Form::stretch))
        return "only an operand that broadcasts to the result can be read again";
    // Their results are large, and so are the errors that such a node would pass on or magnify.
    const bool is_large = op.fill == Fill::power || !op.is_elementwise() || item.operands.size() > 3;
    if (consumer.rounding == Rounding::computes && consumer.name != "mean" && is_large &&
        (op.name != "matmul" || info(item.type()).bytes < 4))
        return "this after needs a small result";
    // ONNX has it take its statistics in f32.
    return consumer.name == "layernorm" && item.type() == Type::f64 ? "after=layernorm takes no f64" : "";
}

std::string consumer_shape_flaw(const Case& item) {
    const Consumer& consumer = *consumer_of(item);
    const auto output = item.output_shape();
    if (!output) return "after needs compatible shapes";
    if (output->size() < consumer.min_rank)
        return fmt::format("after={} needs rank {} or more", consumer.name, consumer.min_rank);
    if (consumer.is_seen_through) return {};
    if (output->size() >= max_rank) return "this after needs a lower rank";
    return element_count(*output) == 0 ? "this after needs a result that is not empty" : "";
}

}  // namespace bcast
