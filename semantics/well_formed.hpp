#pragma once

#include <string>

#include "semantics/case.hpp"

namespace bcast {

/// Why a case has no defined result, or nothing if it has one. Incompatible shapes are no flaw: the defined result
/// is a refusal.
std::string flaw_of(const Case& item);

}  // namespace bcast
