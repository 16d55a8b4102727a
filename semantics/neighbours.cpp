#include "semantics/neighbours.hpp"

#include <algorithm>
#include <cmath>

#include "semantics/values.hpp"

namespace bcast {
namespace {

constexpr double layernorm_epsilon = 1.0 / 1024;

template <class Function>
Tensor tabulate(Type type, Shape shape, Function value_at) {
    Tensor tensor = Tensor::allocate(type, std::move(shape));
    for (int64_t index = 0; index < tensor.size(); ++index) tensor.set(index, value_at(index));
    return tensor;
}

Tensor scalar_of(Type type, Number value) {
    return tabulate(type, {}, [&](int64_t) { return value; });
}

// Powers of two and small whole numbers, so that the input of a linear node can be worked back from its output.
Number weight_of(int64_t channel) {
    return channel % 3 == 0 ? 2 : channel % 3 == 1 ? -2 : 0.5;
}
Number bias_of(int64_t channel) {
    return static_cast<Number>(channel % 2 == 0 ? 1 + channel / 2 % 3 : -1 - channel / 2 % 3);
}

/// The input for which output channel c, which reads input channel c + shift, comes out as in `wanted`.
Tensor linear_input(const Tensor& wanted, size_t axis, int64_t shift, bool biased) {
    const int64_t channels = wanted.shape[axis];
    const int64_t stride =
        element_count(Shape(wanted.shape.begin() + static_cast<ptrdiff_t>(axis) + 1, wanted.shape.end()));
    return tabulate(wanted.type, wanted.shape, [&](int64_t index) {
        const int64_t read = index / stride % channels;
        const int64_t written = (read + channels - shift) % channels;
        return (wanted.at(index + (written - read) * stride) - (biased ? bias_of(written) : 0)) / weight_of(written);
    });
}

std::string add_conv(Graph& graph, const std::string& name, const Tensor& wanted) {
    const int64_t channels = wanted.shape[1];
    Shape weight_shape(wanted.shape.size(), 1);
    weight_shape[0] = weight_shape[1] = channels;
    const Tensor weights = tabulate(wanted.type, weight_shape, [&](int64_t index) {
        return index % channels == (index / channels + 1) % channels ? weight_of(index / channels) : 0;
    });
    return graph.node(
        {name,
         "Conv",
         {graph.input(name + "_in", linear_input(wanted, 1, 1, true)), graph.constant(name + "_weights", weights),
          graph.constant(name + "_bias", tabulate(wanted.type, {channels}, bias_of))},
         {{"kernel_shape", std::vector<int64_t>(wanted.shape.size() - 2, 1)}}});
}

std::string add_matmul(Graph& graph, const std::string& name, const Tensor& wanted) {
    const int64_t columns = wanted.shape.back();
    const Tensor weights = tabulate(wanted.type, {columns, columns}, [&](int64_t index) {
        return index / columns == (index % columns + 1) % columns ? weight_of(index % columns) : 0;
    });
    return graph.node({name,
                       "MatMul",
                       {graph.input(name + "_in", linear_input(wanted, wanted.shape.size() - 1, 1, false)),
                        graph.constant(name + "_weights", weights)}});
}

std::string add_batchnorm(Graph& graph, const std::string& name, const Tensor& wanted) {
    const auto per_channel = [&](const char* part, auto value_at) {
        return graph.constant(name + part, tabulate(wanted.type, {wanted.shape[1]}, value_at));
    };
    // Variance and epsilon add up to 1.
    return graph.node({name,
                       "BatchNormalization",
                       {graph.input(name + "_in", linear_input(wanted, 1, 0, true)), per_channel("_scale", weight_of),
                        per_channel("_bias", bias_of), per_channel("_mean", [](int64_t) { return 0; }),
                        per_channel("_variance", [](int64_t) { return 0.75; })},
                       {{"epsilon", 0.25F}}});
}

/// For each element of `shape`, the mean of `term` over the elements of `whole` that it would be stretched to.
template <class Function>
Tensor mean_over(const Shape& whole, const Shape& shape, Function term) {
    Tensor means = tabulate(Type::f64, shape, [](int64_t) { return 0; });
    const int64_t count = element_count(whole);
    const Number share = static_cast<Number>(means.size()) / count;
    for (int64_t index = 0; index < count; ++index) {
        const int64_t into = source_index(shape, whole, index);
        means.set(into, means.at(into) + term(index) * share);
    }
    return means;
}

std::string add_reduction(Graph& graph, std::string name, std::string_view op, const std::string& from,
                          std::vector<int64_t> axes) {
    graph.opset = 17;  // The last with axes as an attribute, which is what the fusion passes of engines match.
    return graph.node({std::move(name), op, {from}, {{"axes", std::move(axes)}, {"keepdims", int64_t{1}}}});
}

std::string add_statistic(Graph& graph, const std::string& name, Source source, const Tensor& whole, Tensor& operand) {
    std::vector<int64_t> axes;
    for (size_t axis = 0; axis < whole.shape.size(); ++axis) {
        if (operand.shape[axis] != whole.shape[axis]) axes.push_back(static_cast<int64_t>(axis));
    }
    const bool l2 = source == Source::l2;
    const Tensor means =
        mean_over(whole.shape, operand.shape, [&](int64_t i) { return whole.at(i) * (l2 ? whole.at(i) : 1); });
    const Number count = static_cast<Number>(whole.size()) / means.size();
    operand = tabulate(operand.type, operand.shape,
                       [&](int64_t i) { return l2 ? std::sqrt(means.at(i) * count) : means.at(i); });
    return add_reduction(graph, name, l2 ? "ReduceL2" : "ReduceMean", "a", std::move(axes));
}

/// Layer normalisation spelled out in the nodes that exporters write.
std::string add_layernorm(Graph& graph, const std::string& name, Tensor& operand) {
    const Shape shape = operand.shape;
    const int64_t width = shape.back();
    // Alternating signs keep the variance large, so that no way of computing it loses digits.
    const Tensor x = tabulate(operand.type, shape, [&](int64_t i) {
        return std::abs(operand.at(i)) * ((i % width + i / width) % 2 == 0 ? 1 : -1);
    });
    Shape rows = shape;
    rows.back() = 1;
    const Tensor mean = mean_over(shape, rows, [&](int64_t i) { return x.at(i); });
    const auto centred = [&](int64_t i) { return x.at(i) - mean.at(i / width); };
    const Tensor variance = mean_over(shape, rows, [&](int64_t i) { return centred(i) * centred(i); });
    operand = tabulate(x.type, shape,
                       [&](int64_t i) { return centred(i) / std::sqrt(variance.at(i / width) + layernorm_epsilon); });

    const std::string input = graph.input(name + "_in", x);
    const std::string shifted = graph.node(
        {name + "_centred", "Sub", {input, add_reduction(graph, name + "_mean", "ReduceMean", input, {-1})}});
    std::string spread =
        graph.node({name + "_square", "Pow", {shifted, graph.constant(name + "_two", scalar_of(x.type, 2))}});
    spread = add_reduction(graph, name + "_variance", "ReduceMean", spread, {-1});
    spread = graph.node(
        {name + "_padded", "Add", {spread, graph.constant(name + "_epsilon", scalar_of(x.type, layernorm_epsilon))}});
    spread = graph.node({name + "_spread", "Sqrt", {spread}});
    return graph.node({name, "Div", {shifted, spread}});
}

Tensor concatenated(const Tensor& first, const Tensor& second, size_t axis) {
    Shape shape = first.shape;
    const int64_t slab = element_count(Shape(shape.begin() + static_cast<ptrdiff_t>(axis), shape.end()));
    shape[axis] *= 2;
    return tabulate(first.type, shape, [&](int64_t index) {
        return (index / slab % 2 == 0 ? first : second).at(index / slab / 2 * slab + index % slab);
    });
}

}  // namespace

std::string add_producer(Graph& graph, Source source, size_t position, std::vector<Tensor>& operands) {
    const std::string name(1, operand_letter(position));
    Tensor& operand = operands[position];
    if (source == Source::conv) return add_conv(graph, name, operand);
    if (source == Source::matmul) return add_matmul(graph, name, operand);
    if (source == Source::batchnorm) return add_batchnorm(graph, name, operand);
    if (source == Source::layernorm) return add_layernorm(graph, name, operand);
    return add_statistic(graph, name, source, operands.front(), operand);
}

Computation add_consumer(Graph& graph, const Case& item, const Computation& subject, uint64_t seed, Type precision) {
    const std::string_view after = item.key("after");
    const std::string from = graph.nodes.back().name;
    const Tensor result = reference(subject);
    if (after == "relu") {
        graph.node({"after", "Relu", {from}});
        return {&op_named("max"), {result, scalar_of(result.type, 0)}, result.type, result.shape};
    }
    if (after == "concat") {
        // On the channel axis and in second place, where engines write the result straight into the joined buffer.
        const size_t axis = result.shape.size() > 1 ? 1 : 0;
        const Tensor before = companion_values(item, result.type, result.shape, seed, precision);
        graph.node({"after", "Concat", {graph.input("before", before), from}, {{"axis", static_cast<int64_t>(axis)}}});
        const Tensor joined = concatenated(before, result, axis);
        return {&op_named("expand"), {joined}, joined.type, joined.shape};
    }
    // Shaped like the last operand, as the bias that follows a scale is.
    const Op& op = op_named(after);
    const Tensor other = companion_values(item, result.type, subject.operands.back().shape, seed, precision);
    graph.node({"after", op.onnx_name, {from, graph.constant("other", other)}});
    return {&op, {result, other}, result.type, result.shape};
}

}  // namespace bcast
