#pragma once

#include "gate/baseline.hpp"

namespace bcast {

/// The other releases of a target, and what their expected files say of a defect.
class Relatives {
public:
    struct Standing {
        std::vector<TargetName> bad;
        std::vector<TargetName> right;
    };

    /// With `with_siblings`, the other devices of its own release too.
    Relatives(const Path& expected, const TargetName& target, bool with_siblings);

    /// One is right if it passes the first of the cases that `own` records for the defect.
    Standing standing_of(const Defect& defect, const Baseline& own) const;

private:
    std::vector<std::pair<TargetName, Baseline>> baselines_;
};

}  // namespace bcast
