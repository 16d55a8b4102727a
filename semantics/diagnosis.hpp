#pragma once

#include <string>

#include "semantics/trial.hpp"

namespace bcast {

/// The mistake behind wrong element `index`, such as "read b[0,2], should read b[1,2]". Nothing unless the values
/// point to one mistake alone.
std::string diagnose(const Trial& trial, const Tensor& actual, int64_t index);

}  // namespace bcast
