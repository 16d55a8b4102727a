#pragma once

#include <functional>

#include "semantics/case.hpp"
#include "semantics/neighbours/neighbour.hpp"
#include "semantics/reference.hpp"

namespace bcast {

/// What the node that follows the one under test has to work with.
struct Aftermath {
    Graph& graph;
    const Case& item;
    const std::vector<std::string>& operand_names;
    const std::vector<Tensor>& operands;
    std::string from;
    Tensor result;
    std::function<Tensor(const Shape&)> values;  ///< For operands of its own.
};

/// What a consumer does to the errors of the nodes before it.
enum class Rounding : uint8_t {
    none,     ///< It copies or selects.
    adds,     ///< It adds values whose sums are exact, and an optimiser may regroup it.
    scales,   ///< It multiplies, and an optimiser may regroup it.
    computes  ///< Each engine has its own way.
};

/// A value of the key `after`.
struct Consumer {
    std::string_view name;
    std::string_view words;  ///< Follows "when" in a title.
    Rounding rounding;
    size_t min_rank;
    /// Adds the node, and returns what the graph then computes.
    Computation (*add)(const Aftermath&);
    bool takes_any_type = false;
    bool is_seen_through = false;  ///< A diagnosis can work back from its output to the node under test.
};

std::span<const Consumer> consumer_table();

/// Null for a case with none.
const Consumer* consumer_of(const Case& item);

/// Why it does not go with the op and types, or with the shapes. Empty if it does.
std::string consumer_flaw(const Case& item);
std::string consumer_shape_flaw(const Case& item);

}  // namespace bcast
