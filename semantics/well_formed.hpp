#pragma once

#include <string>

#include "semantics/case.hpp"

namespace bcast {

/// Why a case has no defined result, or nothing if it has one. Incompatible shapes are no flaw: the defined result
/// is a refusal.
std::string flaw_of(const Case& item);

/// Its two halves: what no choice of shapes mends, and then the rest.
std::string setup_flaw(const Case& item);
std::string shape_flaw(const Case& item);

/// Why ONNX does not define a well-formed case, or nothing if it does. Such an id can be read, since suite files and
/// results may hold it, but no engine is judged on it.
std::string_view why_undefined(const Case& item);

}  // namespace bcast
