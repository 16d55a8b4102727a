#pragma once

#include "defects/findings.hpp"
#include "reports/assessment.hpp"

namespace bcast {

/// report.md: under 300 lines however many cases fail. It holds no time, path or command, so that the same results
/// give the same bytes.
std::string target_report(const Assessment& assessment, const std::vector<Finding>& findings, bool has_listing = true);

/// "op is sum and ranks differ", as a list item with its count.
std::string rule_item(const Covering& covering);

}  // namespace bcast
