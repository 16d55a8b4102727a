#pragma once

#include <cstddef>

#include "support/hash.hpp"

namespace bcast {

/// Seeded choices, which are the same on every platform.
class Dice {
public:
    explicit Dice(uint64_t seed) : state_(seed) {}

    uint64_t bits() { return state_ = mix(state_, 0); }
    size_t below(size_t limit) { return bits() % limit; }
    bool one_in(size_t count) { return below(count) == 0; }
    template <class List>
    auto any_of(const List& list) {
        return list[below(list.size())];
    }

private:
    uint64_t state_;
};

}  // namespace bcast
