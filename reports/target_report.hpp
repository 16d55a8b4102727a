#pragma once

#include "defects/findings.hpp"
#include "gate/assessment.hpp"

namespace bcast {

/// report.md. It holds no time, so that the same results give the same bytes.
std::string target_report(const Assessment& assessment, const KernelUses& kernels, bool has_listing = true);

}  // namespace bcast
