#pragma once

#include "reports/run_record.hpp"

namespace bcast {

struct DiffReport {
    std::string markdown;  ///< Short enough for a pull-request comment.
    bool worse = false;
};

/// Pairs the targets by name where it can, else by engine and device, else by device.
DiffReport diff_report(const std::vector<StoredRun>& older, const std::vector<StoredRun>& newer);

}  // namespace bcast
