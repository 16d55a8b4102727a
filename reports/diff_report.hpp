#pragma once

#include "gate/difference.hpp"
#include "semantics/target_name.hpp"

namespace bcast {

struct DiffReport {
    std::string markdown;  ///< Short enough for a pull-request comment.
    bool worse = false;    ///< Or may be, since something that ran before did not run again.
};

struct TargetDiff {
    std::optional<TargetName> older;
    std::optional<TargetName> newer;
    std::optional<Difference> difference = {};  ///< If both ran.
    std::string loss = {};                      ///< Why the older one's device has no results now. Markdown.
};

DiffReport diff_report(const std::vector<TargetDiff>& targets);

}  // namespace bcast
