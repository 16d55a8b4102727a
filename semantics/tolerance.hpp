#pragma once

#include "semantics/case.hpp"
#include "semantics/tensor.hpp"

namespace bcast {

/// A floating-point result may be off by `ulps` units in the last place of `type`, at its magnitude or `floor`.
struct Tolerance {
    Type type = Type::f64;
    int ulps = 0;
    double floor = 0;

    Number around(Number expected) const;
};

/// For a device that computes in `precision`.
Tolerance tolerance_for(const Case& item, Type precision);

}  // namespace bcast
