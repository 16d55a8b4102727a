#pragma once

#include "defects/history.hpp"
#include "reports/matrix.hpp"

namespace bcast {

/// index.html, which needs no other file. `parts` is the folder of its templates.
std::string html_page(const std::vector<TargetResults>& targets, const std::vector<History>& histories,
                      const Path& parts, bool is_compressed);

}  // namespace bcast
