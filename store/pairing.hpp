#pragma once

#include <optional>

#include "semantics/target_name.hpp"

namespace bcast {

/// The older target that a newer one is compared with: of the same name, else engine and device, else device.
std::optional<TargetName> partner_of(const TargetName& name, const std::vector<TargetName>& older,
                                     const std::vector<TargetName>& newer);

}  // namespace bcast
