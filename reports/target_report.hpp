#pragma once

#include "defects/findings.hpp"
#include "gate/assessment.hpp"

namespace bcast {

/// report.md
std::string target_report(const Assessment& assessment, const KernelUses& kernels);

/// The same with only the table of defects, to stand beside the page.
std::string brief_target_report(const Assessment& assessment);

}  // namespace bcast
