#pragma once

#include "workflows/run.hpp"

namespace bcast {

struct BlessOptions {
    Path expected;
    int repeats = 2;  ///< How often to run again the cases whose outcome may be chance.
    RunOptions run;
    bool widens = false;
};

/// Records the runs under `folder` as expected, and says what changed. Refuses before writing anything.
std::string bless(const Path& folder, const BlessOptions& options, const Installation& installation);

}  // namespace bcast
