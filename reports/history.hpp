#pragma once

#include "reports/matrix.hpp"

namespace bcast {

/// For each engine and device with several releases: each finding's first bad and first good release. Empty if there
/// is no such device. `targets` are in order.
std::string history_markdown(const std::vector<TargetResults>& targets);

}  // namespace bcast
