#pragma once

#include "defects/history.hpp"

namespace bcast {

/// history.md: each defect with its first bad and first good release.
std::string history_markdown(const std::vector<History>& histories);

}  // namespace bcast
