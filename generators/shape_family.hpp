#pragma once

#include <vector>

#include "semantics/shape.hpp"

namespace bcast {

/// Lists of operand shapes, addressed by index.
struct ShapeFamily {
    /// Where given, the family is just these lists.
    std::vector<std::vector<Shape>> listed;

    /// Otherwise each operand has one of these ranks, and on each axis either the full extent or 1.
    std::vector<size_t> ranks;
    /// The choices of full extent for each axis. The last entry is the innermost axis; higher ranks reuse the list.
    std::vector<std::vector<int64_t>> extents;
    bool equal = false;     ///< Every operand has the same shape.
    bool mismatch = false;  ///< One extent of one operand is off by one.

    /// As a double, since it may be far too large to enumerate.
    double size(size_t operands) const;
    std::vector<Shape> at(size_t operands, uint64_t index) const;
    std::vector<Shape> drawn(size_t operands, uint64_t seed) const;
};

}  // namespace bcast
