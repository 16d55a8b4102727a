#include "store/pairing.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "support/error.hpp"

namespace bcast {

std::optional<TargetName> partner_of(const TargetName& name, const std::vector<TargetName>& older,
                                     const std::vector<TargetName>& newer) {
    const auto closeness = [&](const TargetName& other) {
        if (other.device != name.device) return 0;
        if (other.engine == name.engine) return other == name ? 4 : other.version == name.version ? 3 : 2;
        // Another engine is meant only if it has no successor of its own.
        return std::ranges::any_of(newer, [&](const TargetName& each) { return each.engine == other.engine; }) ? 0 : 1;
    };
    std::vector<TargetName> best;
    for (const TargetName& other : older) {
        const int bar = best.empty() ? 1 : closeness(best.front());
        if (closeness(other) > bar) best.clear();
        if (closeness(other) >= bar) best.push_back(other);
    }
    if (best.size() > 1) {
        throw InputError(fmt::format("{} could be compared with {} or {}; name one target's folder as OLD", name.text(),
                                     best[0].text(), best[1].text()));
    }
    return best.empty() ? std::nullopt : std::optional(best.front());
}

}  // namespace bcast
