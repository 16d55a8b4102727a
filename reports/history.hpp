#pragma once

#include "defects/history.hpp"

namespace bcast {

/// The releases of one engine on one device, and its defects through them.
struct History {
    std::vector<Release> releases;
    std::vector<Lifetime> lifetimes;
};

/// history.md: each defect with its first bad and first good release.
std::string history_markdown(const std::vector<History>& histories);

}  // namespace bcast
