#pragma once

#include "semantics/result.hpp"

namespace bcast {

/// What became of a case, as far as the gate and `diff` compare it.
struct Fate {
    Status status;
    std::string_view cause = {};  ///< Its key. Empty where it is not known, which agrees with any.
};

enum class Shift : uint8_t {
    none,
    broken,   ///< It did not fail, and now does.
    worse,    ///< It does more harm, or is silently wrong for another cause.
    changed,  ///< It fails otherwise, and does no more harm.
    fixed,
};

/// The whole policy of the gate and of `diff`.
Shift shift_between(Fate before, Fate after);

inline bool is_for_the_worse(Shift shift) {
    return shift == Shift::broken || shift == Shift::worse;
}

}  // namespace bcast
