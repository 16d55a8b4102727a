#pragma once

#include "semantics/tensor.hpp"

namespace bcast {

enum class Sign : uint8_t { positive, negative, mixed };

/// The magnitudes `first + step * code`, for every code of `bits` bits.
struct Range {
    double first = 0;
    double step = 1;
    int bits = 0;
    Sign sign = Sign::positive;
};

/// Deals the values of `range` in seeded order, repeating none until all are used.
Tensor deal(Type type, Shape shape, const Range& range, uint64_t seed);

/// How many rounds `spell` takes for `count` elements.
int spelling_length(int64_t count);

/// `low` or `high` for each element, such that over all rounds each element spells a word of its own, with both in it.
Tensor spell(Type type, Shape shape, int round, Number low, Number high, uint64_t seed);

}  // namespace bcast
