#include "generators/stretch.hpp"

#include <array>

#include "semantics/case.hpp"
#include "support/dice.hpp"

namespace bcast {
namespace {

bool is_drawn(size_t axis, size_t /*rank*/, uint64_t bits) {
    return (bits >> axis & 1U) != 0;
}

constexpr std::array<StretchKind, 11> kinds{{
    {"full", [](size_t, size_t, uint64_t) { return true; }},
    {"single", [](size_t, size_t, uint64_t) { return false; }},
    {"per-channel", [](size_t axis, size_t, uint64_t) { return axis == 1; }},
    {"per-plane", [](size_t axis, size_t, uint64_t) { return axis < 2; }},
    {"all but channels", [](size_t axis, size_t, uint64_t) { return axis != 1; }},
    {"all but the outermost", [](size_t axis, size_t, uint64_t) { return axis > 0; }},
    {"outermost-only", [](size_t axis, size_t, uint64_t) { return axis == 0; }},
    {"innermost-only", [](size_t axis, size_t rank, uint64_t) { return axis + 1 == rank; }},
    {"all but the innermost", [](size_t axis, size_t rank, uint64_t) { return axis + 1 < rank; }},
    {"mixed", is_drawn},
    {"mutual", is_drawn, true},
}};

}  // namespace

std::span<const StretchKind> stretch_kinds() {
    return kinds;
}

std::vector<Shape> stretched_shapes(const Op& op, size_t operands, const Shape& output, const Stretching& stretching,
                                    uint64_t seed) {
    Dice dice(seed);
    const uint64_t bits = dice.bits();
    const size_t rank = output.size();
    const size_t stretched = stretching.of_first ? 0 : operands - 1;
    std::vector<Shape> shapes(operands, output);
    for (size_t position = 0; position < operands; ++position) {
        // An operand between the first and the last is like one of them, or has a pattern of its own.
        const bool is_between = position > 0 && position + 1 < operands;
        const bool is_like_stretched = position == stretched || (is_between && dice.one_in(3));
        const uint64_t own = is_between && !is_like_stretched && dice.one_in(2) ? dice.bits() : UINT64_MAX;
        Shape& shape = shapes[position];
        for (size_t axis = 0; axis < rank; ++axis) {
            const bool is_full = stretching.kind->is_full(axis, rank, bits);
            const bool keeps = is_like_stretched ? is_full : !(stretching.kind->is_mutual && is_full);
            if (!keeps || !is_drawn(axis, rank, own)) shape[axis] = 1;
        }
        if (!stretching.lower_ranks || (!is_like_stretched && !dice.one_in(4))) continue;
        const auto ones = std::ranges::find_if(shape, [](int64_t extent) { return extent != 1; }) - shape.begin();
        shape = axes_of(shape, ones > 1 && dice.one_in(3) ? ones - 1 : ones);
    }
    return fitted(op, std::move(shapes), dice.bits());
}

}  // namespace bcast
