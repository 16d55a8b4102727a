#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace bcast {

/// Facts for reports, such as {"device", "NVIDIA H100"}.
using Description = std::vector<std::pair<std::string, std::string>>;

/// The entry that the worker adds for a device with a narrower precision.
constexpr std::string_view precision_entry = "judged in";

/// The entry that the worker adds to tell rebuilt libraries apart. It differs between machines, so no report shows it.
constexpr std::string_view fingerprint_entry = "fingerprint";

/// The entry that the worker adds for an engine whose API cannot say all that it computed: "f32", "2d" or both.
constexpr std::string_view limits_entry = "output limits";

inline bool is_internal_entry(std::string_view name) {
    return name == fingerprint_entry || name == limits_entry;
}

/// Empty if there is no such entry.
inline std::string entry_in(const Description& description, std::string_view name) {
    for (const auto& [each, value] : description) {
        if (each == name) return value;
    }
    return {};
}

}  // namespace bcast
