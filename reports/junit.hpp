#pragma once

#include "reports/verdict_text.hpp"

namespace bcast {

/// One test case for each suite and op, as in CTest.
std::string junit_xml(const Assessment& assessment);

}  // namespace bcast
