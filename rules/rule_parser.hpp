#pragma once

#include "rules/rule.hpp"

namespace bcast {

constexpr size_t max_rule_length = 10000;

/// Throws InputError with the column of the mistake and the nearest valid word.
Rule parse_rule(std::string_view text);

}  // namespace bcast
