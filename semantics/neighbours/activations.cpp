// Activations and pooling: what follows a Conv.

#include <array>
#include <cmath>

#include "semantics/neighbours/neighbour.hpp"

namespace bcast {
namespace {

/// Three elements in four get through, so that most still show their index.
Tensor mostly_positive(const Tensor& wanted) {
    return tabulate(wanted.type, wanted.shape,
                    [&](int64_t i) { return i % 2 == 0 ? std::abs(wanted.at(i)) : wanted.at(i); });
}

Tensor add_relu(const Site& site) {
    site.graph.node({site.name, "Relu", {site.from}});
    return tabulate(site.input.type, site.input.shape,
                    [&](int64_t i) { return std::max<Number>(site.input.at(i), 0); });
}

/// Within 1 of 0, where a sigmoid is steep and far from 0.
Tensor near_zero(const Tensor& wanted) {
    return tabulate(wanted.type, wanted.shape,
                    [&](int64_t i) { return wanted.at(i) - std::copysign(3.0L, wanted.at(i)); });
}

Tensor add_sigmoid(const Site& site) {
    site.graph.node({site.name, "Sigmoid", {site.from}});
    return tabulate(site.input.type, site.input.shape,
                    [&](int64_t i) { return 1 / (1 + std::exp(-static_cast<double>(site.input.at(i)))); });
}

// Both kinds of pooling halve the innermost axis.
std::optional<Shape> unpooled(const Shape& result) {
    Shape shape = result;
    shape.back() *= 2;
    return result.size() <= 5 ? std::optional(shape) : std::nullopt;
}

std::optional<Shape> globally_unpooled(const Shape& result) {
    return element_count(axes_of(result, 2)) == 1 ? unpooled(result) : std::nullopt;
}

/// Each wanted value becomes a pair, whose order alternates.
template <int Above, int Below>
Tensor spread_out(const Tensor& wanted) {
    return tabulate(wanted.type, *unpooled(wanted.shape),
                    [&](int64_t i) { return wanted.at(i / 2) + ((i + i / 2) % 2 == 0 ? Above : -Below); });
}

Tensor add_max_pool(const Site& site) {
    std::vector<int64_t> window(site.input.shape.size() - 2, 1);
    window.back() = 2;
    site.graph.node({site.name, "MaxPool", {site.from}, {{"kernel_shape", window}, {"strides", window}}});
    return tabulate(site.input.type, site.wanted.shape,
                    [&](int64_t i) { return std::max(site.input.at(2 * i), site.input.at(2 * i + 1)); });
}

Tensor add_average_pool(const Site& site) {
    site.graph.node({site.name, "GlobalAveragePool", {site.from}});
    return tabulate(site.input.type, site.wanted.shape,
                    [&](int64_t i) { return (site.input.at(2 * i) + site.input.at(2 * i + 1)) / 2; });
}

constexpr std::array<Neighbour, 4> activations_table{{
    {.name = "relu",
     .words = "Relu",
     .fidelity = Fidelity::lossy,
     .input_for = mostly_positive,
     .add = add_relu,
     .may_be_zero = true},
    {.name = "sigmoid", .words = "Sigmoid", .fidelity = Fidelity::rounded, .input_for = near_zero, .add = add_sigmoid},
    {.name = "maxpool",
     .words = "MaxPool",
     .min_rank = 3,
     .input_for = spread_out<0, 1>,
     .add = add_max_pool,
     .input_shape = unpooled,
     .takes_bf16 = false},
    {.name = "avgpool",
     .words = "GlobalAveragePool",
     .min_rank = 3,
     .input_for = spread_out<1, 1>,
     .add = add_average_pool,
     .input_shape = globally_unpooled,
     .takes_bf16 = false},
}};

}  // namespace

std::span<const Neighbour> activation_neighbours() {
    return activations_table;
}

}  // namespace bcast
