#pragma once

#include "semantics/case.hpp"
#include "semantics/result.hpp"

namespace bcast {

/// Whether two plain cases can be nodes of one net.
inline bool fit_together(const Case& one, const Case& other) {
    return one.op == other.op && one.type() == other.type() && one.has("via") == other.has("via");
}

/// Whether a shared net's word on a case is enough. Anything else is run again in a net of its own.
inline bool stands_when_shared(Status status) {
    return status == Status::pass || status == Status::fallback;
}

}  // namespace bcast
