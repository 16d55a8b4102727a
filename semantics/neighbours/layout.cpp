// Nodes that move or convert elements. Engines make views of them, or fold them into the next node.

#include <array>
#include <numeric>

#include "semantics/neighbours/neighbour.hpp"

namespace bcast {
namespace {

// A Transpose moves the innermost axis to that of the channels, or swaps the axes of a matrix.
size_t channel_axis(const Shape& shape) {
    return shape.size() > 2 ? 1 : 0;
}

std::optional<Shape> channels_last(const Shape& result) {
    Shape shape = result;
    const auto channels = shape.begin() + static_cast<ptrdiff_t>(channel_axis(shape));
    std::rotate(channels, channels + 1, shape.end());
    return shape;
}

/// Swaps the axes of each run of `rows` by `columns` elements.
Tensor transposed(const Tensor& from, Shape shape, int64_t rows, int64_t columns) {
    return tabulate(from.type, std::move(shape), [&](int64_t i) {
        const int64_t within = i % (rows * columns);
        return from.at(i - within + within % rows * columns + within / rows);
    });
}

Tensor untransposed(const Tensor& wanted) {
    const size_t axis = channel_axis(wanted.shape);
    return transposed(wanted, *channels_last(wanted.shape), wanted.shape[axis],
                      element_count(axes_of(wanted.shape, axis + 1)));
}

Tensor add_transpose(const Site& site) {
    Shape shape = site.input.shape;
    const size_t axis = channel_axis(shape);
    std::vector<int64_t> order(shape.size());
    std::iota(order.begin(), order.end(), 0);
    for (Shape* each : {&shape, &order})
        std::rotate(each->begin() + static_cast<ptrdiff_t>(axis), each->end() - 1, each->end());
    site.graph.node({site.name, "Transpose", {site.from}, {{"perm", order}}});
    return transposed(site.input, shape, element_count(axes_of(shape, axis + 1)), shape[axis]);
}

// A Slice drops the first and the last element of each row.
std::optional<Shape> unsliced_shape(const Shape& result) {
    Shape shape = result;
    shape.back() += 2;
    return shape;
}

Tensor unsliced(const Tensor& wanted) {
    const int64_t width = wanted.shape.back();
    return tabulate(wanted.type, *unsliced_shape(wanted.shape), [&](int64_t i) {
        const int64_t column = i % (width + 2) - 1;
        return column < 0 || column == width ? 1 : wanted.at(i / (width + 2) * width + column);
    });
}

Tensor add_slice(const Site& site) {
    const int64_t width = site.wanted.shape.back();
    site.graph.node(
        {site.name,
         "Slice",
         {site.from, site.constant("_starts", integers_of({1})), site.constant("_ends", integers_of({width + 1})),
          site.constant("_axes", integers_of({std::ssize(site.wanted.shape) - 1}))}});
    return tabulate(site.input.type, site.wanted.shape,
                    [&](int64_t i) { return site.input.at(i / width * (width + 2) + i % width + 1); });
}

Tensor reshaped(const Tensor& tensor, Shape shape) {
    return {tensor.type, std::move(shape), tensor.data};
}

std::optional<Shape> flat_shape(const Shape& result) {
    return Shape{1, element_count(result)};
}

Tensor add_reshape(const Site& site) {
    site.graph.node({site.name, "Reshape", {site.from, site.constant("_shape", integers_of(site.wanted.shape))}});
    return reshaped(site.input, site.wanted.shape);
}

/// The innermost axis of extent 1, or -1.
int64_t unsqueezed_axis(const Shape& result) {
    return result.rend() - std::find(result.rbegin(), result.rend(), 1) - 1;
}

std::optional<Shape> squeezed_shape(const Shape& result) {
    if (unsqueezed_axis(result) < 0) return std::nullopt;
    Shape shape = result;
    shape.erase(shape.begin() + unsqueezed_axis(result));
    return shape;
}

Tensor add_unsqueeze(const Site& site) {
    const Tensor axes = integers_of({unsqueezed_axis(site.wanted.shape)});
    site.graph.node({site.name, "Unsqueeze", {site.from, site.constant("_axes", axes)}});
    return reshaped(site.input, site.wanted.shape);
}

/// An Expand stretches the outermost axis that is longer than 1.
std::optional<Shape> unexpanded_shape(const Shape& result) {
    Shape shape = result;
    const auto longer = std::ranges::find_if(shape, [](int64_t extent) { return extent > 1; });
    if (longer != shape.end()) *longer = 1;
    return shape;
}

Tensor add_expand(const Site& site) {
    site.graph.node({site.name, "Expand", {site.from, site.constant("_shape", integers_of(site.wanted.shape))}});
    const int64_t size = site.input.size();
    return tabulate(site.input.type, site.wanted.shape, [&](int64_t i) { return site.input.at(i % size); });
}

/// From a type that models cast from, and that holds the values or at least their range.
Tensor uncast(const Tensor& wanted) {
    if (is_float(wanted.type)) return wanted.converted(wanted.type == Type::f32 ? Type::f16 : Type::f32);
    return wanted.converted(wanted.type == Type::i64 || wanted.type == Type::boolean ? Type::i32 : Type::i64);
}

Tensor add_cast(const Site& site) {
    site.graph.node({site.name, "Cast", {site.from}, {{"to", int64_t{info(site.wanted.type).onnx_code}}}});
    return site.input.converted(site.wanted.type);
}

/// The first elements, in the shape of the input.
template <auto InputShape>
Tensor leading(const Tensor& wanted) {
    return reshaped(wanted, *InputShape(wanted.shape));
}

constexpr std::array<Neighbour, 6> layout_table{{
    {"transpose", "Transpose", 2, Fidelity::exact, untransposed, add_transpose, channels_last, true},
    {"slice", "Slice", 1, Fidelity::exact, unsliced, add_slice, unsliced_shape, true},
    {"reshape", "Reshape", 1, Fidelity::exact, leading<flat_shape>, add_reshape, flat_shape, true},
    {"unsqueeze", "Unsqueeze", 1, Fidelity::exact, leading<squeezed_shape>, add_unsqueeze, squeezed_shape, true},
    {.name = "expand",
     .words = "Expand",
     .min_rank = 1,
     .input_for = leading<unexpanded_shape>,
     .add = add_expand,
     .input_shape = unexpanded_shape,
     .takes_any_type = true,
     .repeats = true},
    {.name = "cast",
     .words = "Cast",
     .input_for = uncast,
     .add = add_cast,
     .takes_any_type = true,
     .comes_first = true},
}};

}  // namespace

std::span<const Neighbour> layout_neighbours() {
    return layout_table;
}

}  // namespace bcast
