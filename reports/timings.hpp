#pragma once

// What `bcast bench` measured: its report, and the comparison of two.

#include "reports/diff_report.hpp"
#include "semantics/description.hpp"
#include "store/timings_file.hpp"

namespace bcast {

/// Writes bench.csv and bench.md, and returns the part of the report that names the slow patterns.
std::string write_timings(const Path& folder, const TargetName& target, const Description& description,
                          const std::vector<Timing>& timings);

/// Flags only the cases whose ranges of times lie well apart.
DiffReport timings_diff(const TimingsByTarget& before, const TimingsByTarget& after);

}  // namespace bcast
