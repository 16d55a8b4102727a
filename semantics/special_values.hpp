#pragma once

#include "semantics/case.hpp"
#include "semantics/tensor.hpp"

// The keys `constants` and `special`, which put particular values in place of the usual ones.
namespace bcast {

/// Why the result would not be defined, or nothing if it is.
std::string_view special_values_flaw(const Case& item);

void put_special_values(const Case& item, const std::vector<Tensor>& operands, uint64_t seed, int round);

}  // namespace bcast
