#pragma once

#include "reports/matrix.hpp"

namespace bcast {

/// The self-contained HTML page: `page_template` with the results as JSON in place of its @DATA@.
std::string html_page(const std::vector<TargetResults>& targets, const std::string& page_template);

}  // namespace bcast
