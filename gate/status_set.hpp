#pragma once

#include "semantics/result.hpp"

namespace bcast {

/// The outcomes that a case may have, one bit a status. With several, the case is unstable.
using StatusSet = uint16_t;

constexpr StatusSet only(Status status) {
    return static_cast<StatusSet>(1U << static_cast<unsigned>(status));
}
constexpr bool allows(StatusSet set, Status status) {
    return (set & only(status)) != 0;
}

/// "wrong-value or crash"
std::string statuses_text(StatusSet statuses);

/// Throws InputError.
StatusSet parse_statuses(std::string_view text);

}  // namespace bcast
