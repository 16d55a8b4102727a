#pragma once

#include "semantics/result.hpp"
#include "semantics/trial.hpp"

namespace bcast {

/// Ways in which an engine's API cannot say what it computed. None of them excuses a wrong value.
struct OutputLimits {
    bool only_f32 = false;     ///< Every result comes back as f32.
    bool at_least_2d = false;  ///< Rank 1 comes back as a row or a column, and rank 0 as 1x1.
};

/// Checks type, shape and every element.
Outcome compare(const Trial& trial, const Tensor& actual, const OutputLimits& limits = {});

}  // namespace bcast
