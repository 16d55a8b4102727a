#pragma once

#include <map>

#include "semantics/result.hpp"
#include "semantics/target_name.hpp"
#include "support/files.hpp"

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

using TimingsByTarget = std::map<TargetName, std::vector<Timing>>;

/// Every timings file in or under `folder`. Throws InputError if there is none.
TimingsByTarget read_timings(const Path& folder);

}  // namespace bcast
