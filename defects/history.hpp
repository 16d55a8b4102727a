#pragma once

#include "defects/inquiry.hpp"
#include "semantics/target_name.hpp"

namespace bcast {

struct Release {
    TargetName target;
    const ResultTable& results;
    const Explanation& explanation;
};

/// One defect, through the releases of one engine on one device.
struct Lifetime {
    const Defect* defect;  ///< As it is in the last release that has it.
    size_t first_bad;
    size_t last_bad;
    bool was_good_before;              ///< Whether its cases passed in the release before the first bad one.
    std::optional<size_t> first_good;  ///< The first later release in which its cases pass.
};

/// What another release does on most cases of a defect.
struct Elsewhere {
    bool ran;
    bool passes;
    DefectNumber same;  ///< Its defect that is this one, if it has one.
};

/// The releases of one engine on one device, and its defects through them.
struct History {
    std::vector<Release> releases;
    std::vector<Lifetime> lifetimes;
    std::vector<std::vector<std::vector<Elsewhere>>> elsewhere;  ///< By release, defect and other release.
};

/// `releases` are oldest first. A defect is the same as one of another release if it has its id or its cases.
History history_of(std::vector<Release> releases);

}  // namespace bcast
