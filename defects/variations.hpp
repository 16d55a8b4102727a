#pragma once

#include "semantics/case.hpp"

namespace bcast {

struct Variation {
    Case item;
    std::string aspect;      ///< What it changes: "op", "type", "source", a key's name, "shape" and so on.
    std::string difference;  ///< "without the MatMul"
};

/// The cases that differ from this one in one way, the most telling first.
std::vector<Variation> one_step_from(const Case& item);

/// A case like this one, with other extents and up to two other changes. Nothing if the draw gives none.
std::optional<Case> random_variation(const Case& item, uint64_t seed);

}  // namespace bcast
