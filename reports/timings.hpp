#pragma once

// What `bcast bench` measured: its file, its report, and the comparison of two.

#include "reports/diff_report.hpp"
#include "semantics/result.hpp"

namespace bcast {

struct Timing {
    std::string id;
    std::string baseline;          ///< The same op at the same output size, with no operand stretched.
    Status status = Status::pass;  ///< Only a pass is timed.
    std::string kernel = {};
    /// Microseconds, over several processes.
    double median = 0;
    double lowest = 0;
    double highest = 0;

    bool failed() const { return is_checked(status) && is_failure(status); }
};

constexpr std::string_view timings_file = "bench.csv";

/// Writes bench.csv and bench.md, and returns the part of the report that names the slow patterns.
std::string write_timings(const Path& folder, const TargetName& target, const Description& description,
                          const std::vector<Timing>& timings);

/// Flags only the cases whose ranges of times lie well apart.
DiffReport timings_diff(const Path& older, const Path& newer);

}  // namespace bcast
