#pragma once

#include "semantics/suspect_output.hpp"

namespace bcast {

/// In elements, for each axis of the output. 0 where the output's extent is 1.
Shape right_strides(const Shape& operand, const Shape& output);

/// The strides with which the engine read an operand, if some explain the whole output. With `twins`, it read all the
/// operands of that shape so.
std::optional<Shape> fit_strides(const SuspectOutput& output, size_t position, bool twins);

}  // namespace bcast
