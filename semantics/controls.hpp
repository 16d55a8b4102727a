#pragma once

#include "semantics/case.hpp"

namespace bcast {

/// The cases that tell a refusal of these shapes from a refusal of the op and type, in the order to try them.
std::vector<Case> controls_for(const Case& refused);

}  // namespace bcast
