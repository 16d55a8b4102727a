#pragma once

#include "rules/rule.hpp"
#include "semantics/result.hpp"

namespace bcast {

/// "a, b and c"
std::string listed(std::vector<std::string> words, std::string_view last_joint);

std::vector<std::string> words_in(const Condition& condition);

/// A condition of a defect of this status, as people would say it. Empty if the rest of a title says it.
std::string circumstance(const Condition& condition, Status status);

}  // namespace bcast
