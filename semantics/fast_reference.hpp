#pragma once

#include "semantics/reference.hpp"

namespace bcast {

constexpr size_t reference_run_length = 1024;

/// The results from element `first` on, at most `reference_run_length` of them. Equal to the simple reference, many
/// times faster, and valid only if no operand is tiled and every value is below 2^53.
void reference_run(const Computation& computation, int64_t first, std::span<double> results);

}  // namespace bcast
