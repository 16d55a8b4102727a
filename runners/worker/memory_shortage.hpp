#pragma once

#include "semantics/case.hpp"

namespace bcast {

/// Whether a refusal is this machine's limit. An engine that works out a wrong size, as by overflow, also fails to
/// allocate it, and that is its own fault.
bool is_shortage_of_memory(std::string_view refusal, const Case& item, std::optional<int64_t> free_device_bytes);

}  // namespace bcast
