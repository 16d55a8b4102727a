#pragma once

#include "gate/expected.hpp"
#include "gate/record.hpp"
#include "semantics/target_name.hpp"

namespace bcast {

/// The expected file that holds a target, with its record.
struct Baseline {
    Expected expected;
    Path folder = {};
    std::string file = {};  ///< Within the expected folder. Empty if there is none.
    bool borrowed = false;
    Record record = {};
    std::vector<std::string> outdated = {};  ///< The suites whose general rules were set aside.

    /// The entries, with what the record adds to them.
    std::vector<Defect> defects() const;
};

Path expected_file_of(const TargetName& target);

/// The target's own file; else that of its release without the label; else the nearest earlier release's.
Baseline load_baseline(const Path& folder, const TargetName& target);

/// The releases of a target's engine that have a file for its device, oldest first.
std::vector<TargetName> releases_in(const Path& folder, const TargetName& target);

}  // namespace bcast
