#pragma once

#include <span>

#include "semantics/op.hpp"

namespace bcast {

/// A way in which an operand is stretched to an output. Engines have a fast path for most.
struct StretchKind {
    std::string_view name;
    /// Whether the operand has the output's extent on an axis. `bits` are seeded, one for each axis.
    bool (*is_full)(size_t axis, size_t rank, uint64_t bits);
    bool is_mutual = false;  ///< The other operands are stretched where this one is not.
};

std::span<const StretchKind> stretch_kinds();

struct Stretching {
    const StretchKind* kind;
    bool of_first;     ///< It is the first operand that is stretched, and not the last.
    bool lower_ranks;  ///< Leading extents of 1 are left out.
};

/// Shapes for so many operands of an op. Those of an elementwise op broadcast to `output`, or nearly so.
std::vector<Shape> stretched_shapes(const Op& op, size_t operands, const Shape& output, const Stretching& stretching,
                                    uint64_t seed);

}  // namespace bcast
