#pragma once

#include <compare>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace bcast {

/// `<engine>-<version>[+<label>]/<device>`. Ordered by engine, then by version as numbers.
struct TargetName {
    std::string engine;
    std::vector<int64_t> release;  ///< Empty where the version is not a number, as for imported results.
    std::string version;
    std::string label;
    std::string device;

    static TargetName parse(std::string_view text);

    /// The part before the slash.
    std::string build() const;
    std::string text() const { return build() + "/" + device; }

    auto operator<=>(const TargetName&) const = default;
};

}  // namespace bcast
