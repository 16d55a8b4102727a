#pragma once

#include <map>

#include "semantics/case.hpp"

namespace bcast {

/// Values for symbolic extents, by name.
using Extents = std::map<std::string, int64_t>;

struct VisitedNode;

/// A broadcasting node of a model, at one set of extents.
struct ModelNode {
    std::string name;  ///< With the subgraphs and functions that it lies in.
    std::string op;
    std::string id = {};         ///< Its case, if it has one.
    std::string closer_id = {};  ///< The same with more of the nodes before it, by which its defect may be named.
    std::string why_no_case = {};
    bool is_incompatible = false;    ///< Its operands cannot be broadcast together.
    bool stretches_nothing = false;  ///< For a node that the whole model's run is check enough of.
    bool is_in_main_graph = false;
    bool is_folded = false;  ///< It reads only constants, so an engine needs no device for it.
};

ModelNode describe_node(const VisitedNode& visited);

}  // namespace bcast
