#include "semantics/target_name.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "support/error.hpp"
#include "support/text.hpp"

namespace bcast {

TargetName TargetName::parse(std::string_view text) {
    // The name becomes a path and part of commands.
    const bool plain = lower(text).find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789._+-/") == std::string::npos;
    const auto halves = split(text, '/');
    // An engine's name may have dashes too.
    const auto begins_version = [](char one, char next) { return one == '-' && next >= '0' && next <= '9'; };
    const auto* const found = std::adjacent_find(halves[0].begin(), halves[0].end(), begins_version);
    const size_t dash = found != halves[0].end() ? found - halves[0].begin() : halves[0].find('-');
    if (!plain || halves.size() != 2 || dash == 0 || dash == std::string_view::npos || halves[1].empty() ||
        halves[1].starts_with('.')) {
        throw InputError(fmt::format("'{}' is not a target name such as opencv-4.13.0/cpu", one_line(text, 80)));
    }
    const std::string_view rest = halves[0].substr(dash + 1);
    const size_t plus = rest.find('+');
    TargetName name;
    name.engine = halves[0].substr(0, dash);
    name.version = rest.substr(0, plus);
    name.label = plus == std::string_view::npos ? "" : rest.substr(plus + 1);
    name.device = halves[1];
    for (const std::string_view part : split(name.version, '.')) {
        if (const auto number = parse_integer(part)) name.release.push_back(*number);
    }
    return name;
}

std::string TargetName::build() const {
    return engine + "-" + version + (label.empty() ? "" : "+" + label);
}

}  // namespace bcast
