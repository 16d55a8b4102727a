#pragma once

#include <map>

#include "semantics/case.hpp"
#include "support/files.hpp"

namespace bcast {

/// Values for symbolic extents, by name.
using Extents = std::map<std::string, int64_t>;

/// An elementwise node of a model.
struct ModelNode {
    std::string name;  ///< With the subgraphs and functions that it lies in.
    std::string op;
    std::vector<std::string> ids;  ///< Its cases: one for each set of extents that gave it shapes.
    std::string unchecked;         ///< Why some set of extents gave it no case, if one did.
};

struct ModelCases {
    std::vector<ModelNode> nodes;
    std::vector<std::string> notes;
};

/// A symbolic extent that `given` lacks is tried as 1 and as a larger number. Weights are never read.
ModelCases cases_of_model(const Path& file, const Extents& given);

}  // namespace bcast
