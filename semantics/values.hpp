#pragma once

#include <vector>

#include "semantics/case.hpp"
#include "semantics/tensor.hpp"

namespace bcast {

/// How many sets of values it takes to show a wrongly read element of any operand. One is enough for Add, but a
/// comparison gives away one bit a run and Max only the operand that wins.
int rounds_for(const Case& item);

/// The operands of one round. Floats use no more digits than `precision` has, so sums are exact in any order.
/// The operand of Expand that only gives a shape has no data.
std::vector<Tensor> operand_values(const Case& item, uint64_t seed, int round, Type precision);

/// Distinct floats of either sign, for the other operands of the nodes around the one under test.
Tensor companion_values(const Case& item, Type type, Shape shape, uint64_t seed, Type precision);

/// The floating-point type with the fewest digits among `precision` and the operands.
Type narrowest_float(const Case& item, Type precision);

}  // namespace bcast
