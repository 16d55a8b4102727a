#pragma once

#include "semantics/case.hpp"

namespace bcast {

/// Orders cases, the simplest first. Ranks below 2 and empty tensors count as less simple, since engines treat them
/// apart: a failure that was moved there could become another defect.
using Complexity = std::pair<std::array<int64_t, 11>, std::string>;
Complexity complexity_of(const Case& item);

struct Move {
    Case item;
    std::string context = {};  ///< What it takes away, unless it changes only shapes.
};

/// The cases that are one step simpler. Bolder steps come first.
std::vector<Move> simpler_cases(const Case& item);

}  // namespace bcast
