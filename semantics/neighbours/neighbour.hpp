#pragma once

#include "semantics/graph.hpp"

namespace bcast {

/// How near a node comes to yielding the values that are wanted of it.
enum class Fidelity : uint8_t {
    exact,    ///< Those values, or others of their range.
    lossy,    ///< Other values, 0 among them, which are known exactly.
    rounded,  ///< Other values, which engines compute each in their own way.
};

/// Where a node is put, and what it is given.
struct Site {
    Graph& graph;
    std::string name;
    std::string from;
    const Tensor& input;
    const Tensor& wanted;  ///< Gives the result's type and shape, where the input does not.

    std::string constant(const char* part, Tensor tensor) const {
        return graph.constant(name + part, std::move(tensor));
    }
};

/// A node, or a few, with one input. It can stand before an operand, and some can follow the node under test.
struct Neighbour {
    std::string_view name;
    std::string_view words;  ///< As a title puts it.
    size_t min_rank = 0;
    Fidelity fidelity = Fidelity::exact;

    /// An input for which the result is `wanted`, as far as it can be. Null if it reads the first operand.
    Tensor (*input_for)(const Tensor& wanted) = nullptr;
    /// Adds the nodes, of which the last has the site's name, and returns their result.
    Tensor (*add)(const Site& site) = nullptr;
    /// The shape of that input, or nothing if no input gives this result. Null if it is the result's.
    std::optional<Shape> (*input_shape)(const Shape& result) = nullptr;

    bool takes_any_type = false;
    bool takes_bf16 = true;    ///< At opset 18.
    bool may_be_zero = false;  ///< So that it is no divisor.
    bool comes_first = false;  ///< No other node may feed it.
    bool repeats = false;      ///< Some wanted values stand in for others, so a node after it misses its own.
};

std::span<const Neighbour> linear_neighbours();
std::span<const Neighbour> statistic_neighbours();
std::span<const Neighbour> activation_neighbours();
std::span<const Neighbour> layout_neighbours();

/// With the reduced axes kept.
std::string add_reduction(Graph& graph, std::string name, std::string_view op, const std::string& from,
                          std::vector<int64_t> axes);

}  // namespace bcast
