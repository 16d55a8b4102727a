// Reductions of the first operand, and normalisations spelled out in the nodes that exporters write.

#include <array>
#include <cmath>

#include "semantics/neighbours/neighbour.hpp"
#include "semantics/normalised.hpp"

namespace bcast {
namespace {

constexpr double epsilon = 1.0 / 1024;

template <bool Squares>
Tensor add_statistic(const Site& site) {
    const Tensor& whole = site.input;
    const Shape& shape = site.wanted.shape;
    std::vector<int64_t> axes;
    for (size_t axis = 0; axis < shape.size(); ++axis) {
        if (shape[axis] != whole.shape[axis]) axes.push_back(static_cast<int64_t>(axis));
    }
    add_reduction(site.graph, site.name, Squares ? "ReduceL2" : "ReduceMean", site.from, std::move(axes));
    std::vector<Number> sums(element_count(shape));
    const int64_t size = whole.size();
    for (int64_t i = 0; i < size; ++i)
        sums[source_index(shape, whole.shape, i)] += whole.at(i) * (Squares ? whole.at(i) : 1);
    return tabulate(whole.type, shape,
                    [&](int64_t i) { return Squares ? std::sqrt(sums[i]) : sums[i] * sums.size() / size; });
}

enum class Along : uint8_t { innermost, channels, plane };

/// As the model names them. They are adjacent.
std::vector<int64_t> axes_along(Along along) {
    if (along == Along::plane) return {-2, -1};
    return {along == Along::channels ? 1 : -1};
}

Lanes lanes_along(Along along, const Shape& shape) {
    const std::vector<int64_t> axes = axes_along(along);
    const auto first = static_cast<size_t>(axes[0] < 0 ? std::ssize(shape) + axes[0] : axes[0]);
    return {shape, first, first + axes.size()};
}

/// Alternating signs keep the variance large, so that no way of computing it loses digits.
template <Along Axes>
Tensor alternating(const Tensor& wanted) {
    const Lanes lanes = lanes_along(Axes, wanted.shape);
    return tabulate(wanted.type, wanted.shape, [&](int64_t i) {
        return std::abs(wanted.at(i)) * ((lanes.place_of(i) + lanes.lane_of(i)) % 2 == 0 ? 1 : -1);
    });
}

template <Along Axes, bool Centred>
Tensor add_norm(const Site& site) {
    Graph& graph = site.graph;
    const std::string& name = site.name;
    const Type type = site.input.type;
    std::string shifted = site.from;
    if (Centred) {
        const std::string mean = add_reduction(graph, name + "_mean", "ReduceMean", site.from, axes_along(Axes));
        shifted = graph.node({name + "_centred", "Sub", {site.from, mean}});
    }
    std::string spread = graph.node({name + "_square", "Pow", {shifted, site.constant("_two", scalar_of(type, 2))}});
    spread = add_reduction(graph, name + "_variance", "ReduceMean", spread, axes_along(Axes));
    spread = graph.node({name + "_padded", "Add", {spread, site.constant("_epsilon", scalar_of(type, epsilon))}});
    spread = graph.node({name + "_spread", "Sqrt", {spread}});
    graph.node({name, "Div", {shifted, spread}});
    return normalised(site.input, lanes_along(Axes, site.input.shape), Centred, epsilon).converted(type);
}

template <Along Axes, bool Centred>
constexpr Neighbour norm(std::string_view name, std::string_view words) {
    return {.name = name,
            .words = words,
            .min_rank = Axes == Along::innermost ? 1 : 2,
            .fidelity = Fidelity::rounded,
            .input_for = alternating<Axes>,
            .add = add_norm<Axes, Centred>,
            .may_be_zero = true};
}

constexpr std::array<Neighbour, 8> statistics_table{{
    norm<Along::innermost, true>("layernorm", "layer normalisation"),
    {.name = "mean",
     .words = "ReduceMean",
     .min_rank = 1,
     .fidelity = Fidelity::rounded,
     .add = add_statistic<false>,
     .may_be_zero = true},
    {.name = "l2", .words = "ReduceL2", .min_rank = 1, .fidelity = Fidelity::rounded, .add = add_statistic<true>},
    norm<Along::channels, true>("channelnorm", "layer normalisation of channels"),
    norm<Along::plane, true>("planenorm", "layer normalisation of two axes"),
    norm<Along::innermost, false>("rmsnorm", "RMS normalisation"),
    norm<Along::channels, false>("channelrms", "RMS normalisation of channels"),
    norm<Along::plane, false>("planerms", "RMS normalisation of two axes"),
}};

}  // namespace

std::span<const Neighbour> statistic_neighbours() {
    return statistics_table;
}

std::string add_reduction(Graph& graph, std::string name, std::string_view op, const std::string& from,
                          std::vector<int64_t> axes) {
    if (graph.opset > 18) {
        const std::string listed = graph.constant(name + "_axes", integers_of(axes));
        return graph.node({std::move(name), op, {from, listed}, {{"keepdims", int64_t{1}}}});
    }
    graph.opset = 17;  // The last with axes as an attribute, which is what the fusion passes of engines match.
    return graph.node({std::move(name), op, {from}, {{"axes", std::move(axes)}, {"keepdims", int64_t{1}}}});
}

}  // namespace bcast
