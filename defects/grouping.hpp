#pragma once

#include "defects/group.hpp"
#include "defects/lab.hpp"

namespace bcast {

/// Sorts failures of one status into defects, and finds the condition of each. Every failure ends in one group.
std::vector<Group> group_failures(Evidence& evidence, Lab& lab, const Rows& failures);

}  // namespace bcast
