#pragma once

#include "store/run_record.hpp"

namespace bcast {

struct DiffReport {
    std::string markdown;  ///< Short enough for a pull-request comment.
    bool worse = false;    ///< Or may be, since something that ran before did not run again.
};

/// The older target that a newer one is compared with: of the same name, else engine and device, else device.
std::optional<TargetName> partner_of(const TargetName& name, const std::vector<TargetName>& older,
                                     const std::vector<TargetName>& newer);

DiffReport diff_report(const std::vector<StoredRun>& older, const std::vector<StoredRun>& newer);

}  // namespace bcast
