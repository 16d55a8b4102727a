#pragma once

#include "semantics/result.hpp"

namespace bcast {

/// Whether a case that went from one status to the other does more harm now.
bool is_worse(Status before, Status after);

}  // namespace bcast
